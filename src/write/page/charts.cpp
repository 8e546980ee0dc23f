#include "write/page/charts.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/amounts.h"
#include "base/say.h"
#include "base/strings.h"

namespace npuprof::inline write {
namespace {

// These are in the units of a chart's view box.
constexpr double kLeft = 100, kTop = 10, kWidth = 790, kHeight = 150, kBelow = 25;

std::string figure(const std::vector<Phrase>& series, Language language, double height,
                   const std::string& marks) {
  return fmt::format(
      R"(<figure><figcaption>{}</figcaption><svg viewBox="0 0 900 {:.0f}" role="img">{}</svg></figure>)",
      legend_html(series, language), kTop + height + kBelow, marks);
}

// The label, cut to so many letters with an ellipsis.
std::string shortened(const std::string& label, size_t letters) {
  return fmt::format("{:.{}}", label, letters) == label
             ? label
             : fmt::format("{:.{}}…", label, letters - 1);
}

std::string label_at(double x, double y, const char* anchor, std::string_view label) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escape_html(label));
}

std::string rule_at(double y, std::string_view label) {
  return fmt::format(R"(<path class="rule" d="M{} {:.1f}h{}"/>)", kLeft, y, kWidth) +
         label_at(kLeft - 6, y + 4, "end", label);
}

std::string rules(const std::string& top_label, const std::string& middle_label) {
  return rule_at(kTop, top_label) + rule_at(kTop + kHeight / 2, middle_label) +
         rule_at(kTop + kHeight, "0");
}

std::string label_below(double x, const char* anchor, std::string_view label,
                        double height = kHeight) {
  return label_at(x, kTop + height + 16, anchor, label);
}

}  // namespace

std::string escape_html(std::string_view text) {
  return absl::StrReplaceAll(
      valid_utf8(printable(text)),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string legend_html(std::span<const Phrase> series, Language language) {
  std::string html;
  for (size_t index = 0; index < series.size(); ++index) {
    if (series[index].empty()) continue;
    html += fmt::format(R"(<span><i class="part{}"></i>{}</span>)", index,
                        escape_html(series[index].in(language)));
  }
  return html;
}

std::string spot_attributes(const std::optional<Spot>& spot) {
  if (!spot) return "";
  return fmt::format(R"( data-rank="{}" data-start-ns="{}" data-end-ns="{}"{})", spot->rank,
                     spot->span.start_ns, spot->span.end_ns,
                     spot->peer ? fmt::format(R"( data-peer="{}")", *spot->peer) : "");
}

std::string chart_html(const StackChart& chart, Language language) {
  constexpr size_t kMaxLabels = 16;
  double tallest = 0;
  for (const auto& stack : chart.stacks_ns)
    tallest = std::max(tallest, std::reduce(stack.begin(), stack.end()));
  const double pitch = std::min(90.0, share_of(kWidth, chart.labels.size()));
  std::string marks = rules(show_time(tallest), show_time(tallest / 2));
  for (size_t index = 0; index < chart.labels.size(); ++index) {
    const double x = kLeft + pitch * static_cast<double>(index);
    double y = kTop + kHeight;
    for (size_t part = 0; part < chart.series.size(); ++part) {
      const double height = kHeight * share_of(chart.stacks_ns[index][part], tallest);
      y -= height;
      marks += fmt::format(
          R"(<rect class="part{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"{}><title>{}: {} {}</title></rect>)",
          part, x + pitch * 0.1, y, pitch * 0.8, height, spot_attributes(chart.spots[index]),
          escape_html(chart.labels[index]), escape_html(chart.series[part].in(language)),
          show_time(chart.stacks_ns[index][part]));
    }
    if (index % (chart.labels.size() / kMaxLabels + 1) == 0)
      marks += label_below(x + pitch / 2, "middle", chart.labels[index]);
  }
  return figure(chart.series, language, kHeight, marks);
}

std::string chart_html(const LineChart& chart, Language language) {
  double last = 0, highest = 0;
  for (const auto& points : chart.points) {
    for (const auto& [ns, bytes] : points) {
      last = std::max(last, ns);
      highest = std::max(highest, bytes);
    }
  }
  std::string marks = rules(show_bytes(highest), show_bytes(highest / 2)) +
                      label_below(kLeft, "start", "0") +
                      label_below(kLeft + kWidth, "end", show_time(last));
  for (size_t index = 0; index < chart.points.size(); ++index) {
    std::string path;
    for (const auto& [ns, bytes] : chart.points[index]) {
      const double x = kLeft + kWidth * share_of(std::max(0.0, ns), last);
      const double y = kTop + kHeight * (1 - share_of(bytes, highest));
      path +=
          path.empty() ? fmt::format("M{:.1f} {:.1f}", x, y) : fmt::format("H{:.1f}V{:.1f}", x, y);
    }
    // A level holds until it changes.
    marks += fmt::format(R"(<path class="line part{}" d="{}H{}"/>)", index, path, kLeft + kWidth);
  }
  return figure(chart.series, language, kHeight, marks);
}

std::string chart_html(const HeatMap& map, Language language) {
  constexpr size_t kMaxWithNumbers = 16;
  // Healthy ranks differ by about the first of these. From the second on, a cell has the full
  // colour.
  constexpr double kUsualSpread = 0.03, kAlarming = 0.3;
  const bool is_roomy = map.columns.size() <= kMaxWithNumbers;
  std::string html =
      fmt::format(R"(<figure><figcaption>{}</figcaption><table class="heat{}"><tr><th></th>)",
                  escape_html(map.caption.in(language)), is_roomy ? "" : " dense");
  for (const std::string& column : map.columns) html += "<th>" + escape_html(column) + "</th>";
  for (size_t row = 0; row < map.rows.size(); ++row) {
    html += "</tr><tr><th>" + escape_html(map.rows[row]) + "</th>";
    for (size_t column = 0; column < map.columns.size(); ++column) {
      const std::optional<HeatMap::Cell>& cell = map.cells[row][column];
      if (!cell) {
        html += R"(<td class="none"></td>)";
        continue;
      }
      const std::string number =
          cell->value ? fmt::format("{:.{}f}", *cell->value, *cell->value < 100 ? 1 : 0) : "·";
      const double strength =
          std::clamp((cell->worse_by - kUsualSpread) / (kAlarming - kUsualSpread), 0.0, 1.0);
      html +=
          fmt::format(R"(<td{}{} title="{}, {}: {}">{}</td>)",
                      strength > 0 ? fmt::format(R"j( style="background:rgb(226 104 46/{:.2f})")j",
                                                 0.15 + 0.65 * strength)
                                   : "",
                      spot_attributes(cell->spot), escape_html(map.rows[row]),
                      escape_html(map.columns[column]), number, is_roomy ? number : "");
    }
  }
  return html + "</tr></table></figure>";
}

// Both axes are logarithmic, so the limit of bandwidth is a straight slope up to the flat peak.
std::string chart_html(const Roofline& chart, Language language) {
  constexpr double kTall = 240, kSmallestDot = 3, kLargestDot = 13;
  double least_x = INFINITY, most_x = 0, least_y = INFINITY, most_y = chart.peak_teraflops,
         longest_ns = 0;
  for (const Roofline::Point& point : chart.points) {
    least_x = std::min(least_x, point.flop_per_byte);
    most_x = std::max(most_x, point.flop_per_byte);
    least_y = std::min(least_y, point.teraflops);
    most_y = std::max(most_y, point.teraflops);
    longest_ns = std::max(longest_ns, point.total_ns);
  }
  const double ridge = share_of(1e3 * chart.peak_teraflops, chart.peak_gigabytes_per_s);
  const double left = std::floor(std::log10(ridge > 0 ? std::min(least_x, ridge) : least_x) - 0.1);
  const double right = std::ceil(std::log10(std::max(most_x, ridge)) + 0.1);
  const double bottom = std::floor(std::log10(least_y) - 0.1),
               top = std::ceil(std::log10(most_y) + 0.01);
  const auto x_of = [&](double intensity) {
    return kLeft + kWidth * (std::log10(intensity) - left) / (right - left);
  };
  const auto y_of = [&](double teraflops) {
    return kTop + kTall * (top - std::log10(teraflops)) / (top - bottom);
  };
  std::string marks;
  for (auto power = static_cast<int>(bottom); power <= top; ++power)
    marks += rule_at(y_of(std::pow(10, power)), fmt::format("{:g}", std::pow(10, power)));
  for (auto power = static_cast<int>(left); power <= right; ++power)
    marks += label_below(x_of(std::pow(10, power)), power == right ? "end" : "middle",
                         fmt::format("{:g}", std::pow(10, power)), kTall);
  if (chart.peak_teraflops > 0) {
    const double from = ridge > 0 ? std::max(std::pow(10, left),
                                             std::pow(10, bottom) * ridge / chart.peak_teraflops)
                                  : std::pow(10, left);
    marks +=
        fmt::format(R"(<path class="line part1" d="M{:.1f} {:.1f}L{:.1f} {:.1f}H{}"/>)", x_of(from),
                    y_of(ridge > 0 ? from / ridge * chart.peak_teraflops : chart.peak_teraflops),
                    x_of(ridge > 0 ? ridge : from), y_of(chart.peak_teraflops), kLeft + kWidth);
  }
  for (const Roofline::Point& point : chart.points) {
    marks += fmt::format(
        R"(<circle class="part0" cx="{:.1f}" cy="{:.1f}" r="{:.1f}"{}><title>{}: {:.3g} TFLOP/s, {}</title></circle>)",
        x_of(point.flop_per_byte), y_of(point.teraflops),
        kSmallestDot +
            (kLargestDot - kSmallestDot) * std::sqrt(share_of(point.total_ns, longest_ns)),
        spot_attributes(point.spot), escape_html(fmt::format("{:.200}", point.label)),
        point.teraflops, show_time(point.total_ns));
  }
  return figure(
      {say("Kernels: TFLOP/s (up) by FLOP for each byte (across); a larger dot took longer"),
       say("The chip's limit")},
      language, kTall, marks);
}

std::string chart_html(const BlockChart& chart, Language language) {
  constexpr double kLane = 20, kLeftOfLanes = 130, kLetter = 6.5, kNarrowest = 0.4;
  const double height = kLane * static_cast<double>(chart.lanes.size());
  const bool has_names =
      std::ranges::any_of(chart.lanes, [](const Phrase& lane) { return !lane.empty(); });
  const double left = has_names ? kLeftOfLanes : 0, whole = kLeft + kWidth - left;
  double last_ns = 0;
  for (const BlockChart::Block& block : chart.blocks) last_ns = std::max(last_ns, block.end_ns);
  std::string marks = label_below(left, "start", "0", height) +
                      label_below(left + whole, "end", show_time(last_ns), height);
  for (size_t lane = 0; lane < chart.lanes.size(); ++lane)
    marks += label_at(left - 6, kTop + kLane * static_cast<double>(lane) + 13, "end",
                      chart.lanes[lane].in(language));
  for (const BlockChart::Block& block : chart.blocks) {
    const double x = left + whole * share_of(block.start_ns, last_ns),
                 y = kTop + kLane * static_cast<double>(block.lane);
    const double width =
        std::max(kNarrowest, whole * share_of(block.end_ns - block.start_ns, last_ns));
    marks += fmt::format(
        R"(<rect class="block part{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}"{}><title>{} {}: {}</title></rect>)",
        block.series, x, y, width, kLane - 2, spot_attributes(block.spot),
        escape_html(fmt::format("{:.200}", block.label)),
        escape_html(chart.series[block.series].in(language)),
        show_time(block.end_ns - block.start_ns));
    if (const auto letters = static_cast<size_t>(std::max(0.0, width - 6) / kLetter);
        letters >= 4 && !block.label.empty())
      marks += fmt::format(R"(<text class="on" x="{:.1f}" y="{:.1f}">{}</text>)", x + 3, y + 13,
                           escape_html(shortened(block.label, letters)));
  }
  return figure(chart.series, language, height, marks);
}

}  // namespace npuprof::inline write
