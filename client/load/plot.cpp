#include "client/load/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/figures.h"

namespace glyphd {
namespace {

struct Curve {
  std::string_view name;
  std::string_view colour;
  double LoadStep::* latency;
};

constexpr std::array<Curve, 3> kCurves{
    {{"p50", "#2563c9", &LoadStep::p50}, {"p99", "#c77c0a", &LoadStep::p99}, {"p99.9", "#c93a4c", &LoadStep::p999}}};

// Throughput runs along a linear axis from 0, and latency up a logarithmic one.
struct PlotFrame {
  static constexpr double kLeft = 80, kRight = 720, kTop = 60, kBottom = 380;

  explicit PlotFrame(std::span<const LoadStep> steps)
      : lowest(static_cast<int>(std::floor(std::log10(std::ranges::min(steps, {}, &LoadStep::p50).p50)))),
        highest(static_cast<int>(std::floor(std::log10(std::ranges::max(steps, {}, &LoadStep::p999).p999))) + 1) {
    const double most = std::max(std::ranges::max(steps, {}, &LoadStep::answered).answered, 5.0);
    const double power = std::pow(10, std::floor(std::log10(most)));
    tick = most < 1.4 * power ? power / 5 : most < 3.5 * power ? power / 2 : most < 7 * power ? power : 2 * power;
    ticks = static_cast<int>(std::ceil(most / tick));
  }

  [[nodiscard]] double X(double rate) const { return kLeft + (kRight - kLeft) * rate / (tick * ticks); }
  [[nodiscard]] double Y(double seconds) const {
    return kBottom - (kBottom - kTop) * (std::log10(seconds) - lowest) / (highest - lowest);
  }

  int lowest;  // Powers of ten
  int highest;
  double tick = 0;
  int ticks = 0;
};

std::string SvgText(double x, double y, std::string_view anchor, std::string_view text,
                    std::string_view colour = "#5f6b7c") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' fill='{}'>{}</text>\n", x, y, anchor, colour, text);
}

std::string SvgAxes(const PlotFrame& frame) {
  std::string svg;
  for (int power = frame.lowest; power <= frame.highest; ++power) {
    const double y = frame.Y(std::pow(10, power));
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e2e5ea'/>\n", PlotFrame::kLeft, y, PlotFrame::kRight);
    svg += SvgText(PlotFrame::kLeft - 8, y + 4, "end", AsDuration(std::pow(10, power)));
  }
  for (int tick = 0; tick <= frame.ticks; ++tick) {
    const double x = frame.X(tick * frame.tick);
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#e2e5ea'/>\n", x, PlotFrame::kTop, PlotFrame::kBottom);
    svg += SvgText(x, PlotFrame::kBottom + 20, "middle", WithCommas(tick * frame.tick));
  }
  return svg + SvgText(400, PlotFrame::kBottom + 44, "middle", "requests answered a second");
}

}  // namespace

std::string PlotLatency(std::string_view title, std::span<const LoadStep> steps) {
  const PlotFrame frame(steps);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 770 440' font-family='sans-serif' font-size='13'>\n"
      "<rect width='770' height='440' fill='white'/>\n";
  svg += SvgText(PlotFrame::kLeft, 26, "start", title, "#1b2330") + SvgAxes(frame);
  double legend = PlotFrame::kRight - 100;
  for (const Curve& curve : kCurves) {
    std::string points;
    for (const LoadStep& step : steps) {
      const double x = frame.X(step.answered);
      const double y = frame.Y(step.*curve.latency);
      points += fmt::format("{:.1f},{:.1f} ", x, y);
      svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", x, y, curve.colour);
    }
    svg += fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'/>\n", points, curve.colour);
    svg += SvgText(legend, 50, "end", curve.name, curve.colour);
    legend += 50;
  }
  return svg + "</svg>\n";
}

}  // namespace glyphd
