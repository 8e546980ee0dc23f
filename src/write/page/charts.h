#pragma once

#include <string>
#include <string_view>

#include "write/page/document.h"

namespace npuprof::inline write {

std::string escape_html(std::string_view text);
// A colour and a name for each series that has a name.
std::string legend_html(std::span<const Phrase> series, Language language);
// The attributes by which the viewer finds a spot. They are empty without one.
std::string spot_attributes(const std::optional<Spot>& spot);

std::string chart_html(const StackChart& chart, Language language);
std::string chart_html(const LineChart& chart, Language language);
std::string chart_html(const HeatMap& map, Language language);
std::string chart_html(const Roofline& chart, Language language);
std::string chart_html(const BlockChart& chart, Language language);
inline std::string chart_html(std::monostate /*none*/, Language /*language*/) { return ""; }

}  // namespace npuprof::inline write
