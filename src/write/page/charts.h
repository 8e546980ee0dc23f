#pragma once

#include <string>
#include <string_view>

#include "write/page/document.h"

namespace npuprof::inline write {

std::string escape_html(std::string_view text);

std::string chart_html(const StackChart& chart);
std::string chart_html(const LineChart& chart);
std::string chart_html(const HeatMap& map);
inline std::string chart_html(std::monostate /*none*/) { return ""; }

}  // namespace npuprof::inline write
