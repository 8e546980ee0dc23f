// Values as Python spells them, since the vendor's tools are written in it.
#pragma once

#include <string>

#include "capture/json_fields.h"

namespace npuprof {

std::string python_float(double value);

// As json.dumps.
void append_python_json(simdjson::dom::element value, std::string& out);

}  // namespace npuprof
