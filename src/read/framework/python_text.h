// Values as Python spells them, since the vendor's tools are written in it.
#pragma once

#include <string>

#include "read/capture/json_fields.h"

namespace npuprof::inline read {

std::string python_float(double value);

// As json.dumps.
void append_python_json(simdjson::dom::element value, std::string& out);

}  // namespace npuprof::inline read
