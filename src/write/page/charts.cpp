#include "write/page/charts.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/amounts.h"
#include "base/strings.h"

namespace npuprof::inline write {
namespace {

constexpr double kLeft = 70, kTop = 10, kWidth = 820, kHeight = 150;

std::string figure(const std::vector<std::string>& series, const std::string& top_label,
                   const std::string& middle_label, const std::string& marks) {
  std::string html = "<figure><figcaption>";
  for (size_t index = 0; index < series.size(); ++index) {
    html +=
        fmt::format(R"(<span><i class="part{}"></i>{}</span>)", index, escape_html(series[index]));
  }
  html += R"(</figcaption><svg viewBox="0 0 900 185" role="img">)";
  for (const auto& [height, label] : {std::pair(0.0, top_label), {0.5, middle_label}, {1.0, "0"}}) {
    html += fmt::format(
        R"(<path class="rule" d="M{} {}h{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)",
        kLeft, kTop + height * kHeight, kWidth, kLeft - 6, kTop + height * kHeight + 4, label);
  }
  return html + marks + "</svg></figure>";
}

std::string label_below(double x, const char* anchor, std::string_view label) {
  return fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x,
                     kTop + kHeight + 16, anchor, escape_html(label));
}

}  // namespace

std::string escape_html(std::string_view text) {
  return absl::StrReplaceAll(
      valid_utf8(printable(text)),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string chart_html(const StackChart& chart) {
  constexpr size_t kMaxLabels = 16;
  double tallest = 0;
  for (const auto& stack : chart.stacks_ns)
    tallest = std::max(tallest, std::reduce(stack.begin(), stack.end()));
  const double pitch = std::min(90.0, share_of(kWidth, chart.labels.size()));
  std::string marks;
  for (size_t index = 0; index < chart.labels.size(); ++index) {
    const double x = kLeft + pitch * static_cast<double>(index);
    double y = kTop + kHeight;
    for (size_t part = 0; part < chart.series.size(); ++part) {
      const double height = kHeight * share_of(chart.stacks_ns[index][part], tallest);
      y -= height;
      marks += fmt::format(
          R"(<rect class="part{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}: {} {}</title></rect>)",
          part, x + pitch * 0.1, y, pitch * 0.8, height, escape_html(chart.labels[index]),
          escape_html(chart.series[part]), show_time(chart.stacks_ns[index][part]));
    }
    if (index % (chart.labels.size() / kMaxLabels + 1) == 0)
      marks += label_below(x + pitch / 2, "middle", chart.labels[index]);
  }
  return figure(chart.series, show_time(tallest), show_time(tallest / 2), marks);
}

std::string chart_html(const LineChart& chart) {
  double first = 0;
  double last = 0;
  double highest = 0;
  for (const auto& points : chart.points) {
    for (const auto& [ns, bytes] : points) {
      first = std::min(first, ns);
      last = std::max(last, ns);
      highest = std::max(highest, bytes);
    }
  }
  std::string marks = label_below(kLeft, "start", show_time(first)) +
                      label_below(kLeft + kWidth, "end", show_time(last));
  for (size_t index = 0; index < chart.points.size(); ++index) {
    std::string path;
    for (const auto& [ns, bytes] : chart.points[index]) {
      const double x = kLeft + kWidth * share_of(ns - first, last - first);
      const double y = kTop + kHeight * (1 - share_of(bytes, highest));
      path +=
          path.empty() ? fmt::format("M{:.1f} {:.1f}", x, y) : fmt::format("H{:.1f}V{:.1f}", x, y);
    }
    marks += fmt::format(R"(<path class="line part{}" d="{}"/>)", index, path);
  }
  return figure(chart.series, show_bytes(highest), show_bytes(highest / 2), marks);
}

std::string chart_html(const HeatMap& map) {
  constexpr size_t kMaxWithNumbers = 16;
  double lowest = INFINITY;
  double highest = 0;
  for (const auto& row : map.values) {
    for (const std::optional<double>& value : row) {
      lowest = std::min(lowest, value.value_or(lowest));
      highest = std::max(highest, value.value_or(0));
    }
  }
  // Differences of a few percent should look small.
  lowest = std::min(lowest, 0.8 * highest);
  const bool is_roomy = map.columns.size() <= kMaxWithNumbers;
  std::string html = fmt::format(
      R"(<figure><figcaption>{} by {} (down) and {} (across); the stronger the colour, the {}</figcaption><table class="heat{}"><tr><th></th>)",
      escape_html(map.unit), escape_html(map.row_word), escape_html(map.column_word),
      map.less_is_worse ? "less" : "more", is_roomy ? "" : " dense");
  const auto strength = [&](double value) {
    return share_of(map.less_is_worse ? highest - value : value - lowest, highest - lowest);
  };
  for (const std::string& column : map.columns) html += "<th>" + escape_html(column) + "</th>";
  for (size_t row = 0; row < map.rows.size(); ++row) {
    html += "</tr><tr><th>" + escape_html(map.rows[row]) + "</th>";
    for (size_t column = 0; column < map.columns.size(); ++column) {
      const std::optional<double> value = map.values[row][column];
      const std::string number = value ? fmt::format("{:.{}f}", *value, *value < 100 ? 1 : 0) : "";
      html +=
          !value
              ? "<td></td>"
              : fmt::format(
                    R"j(<td style="background:rgb(226 104 46/{:.2f})" title="{} {}, {} {}: {}">{}</td>)j",
                    0.08 + 0.72 * strength(*value), escape_html(map.row_word),
                    escape_html(map.rows[row]), escape_html(map.column_word),
                    escape_html(map.columns[column]), number, is_roomy ? number : "");
    }
  }
  return html + "</tr></table></figure>";
}

}  // namespace npuprof::inline write
