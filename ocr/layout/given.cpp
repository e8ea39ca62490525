#include "ocr/layout/given.h"

#include <cmath>
#include <map>

#include "ocr/layout/columns.h"
#include "ocr/layout/lines.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

constexpr double kFar = 1e9;

// Within the outline of a line or region, or within its box if it has none.
bool Encloses(const auto& part, PagePoint point) {
  const Box& box = part.box;
  bool inside = point.x >= box.left && point.x <= box.right && point.y >= box.top && point.y <= box.bottom;
  if (!inside || part.outline.size() < 3) return inside;
  inside = false;
  Point last = part.outline.back();
  for (const Point next : part.outline) {
    if ((last.y > point.y) != (next.y > point.y))
      inside ^= point.x < last.x + (point.y - last.y) * (next.x - last.x) / (next.y - last.y);
    last = next;
  }
  return inside;
}

// To the line's baseline, or else to a level across its box where that would be.
double DistanceToLine(const Line& line, PagePoint point) {
  double least = line.baseline.size() < 2 ? std::abs(point.y - line.box.bottom + 0.25 * line.box.Height()) : kFar;
  for (std::size_t at = 1; at < line.baseline.size(); ++at) {
    const Point from = line.baseline[at - 1];
    const double x = line.baseline[at].x - from.x;
    const double y = line.baseline[at].y - from.y;
    const double along =
        std::clamp(((point.x - from.x) * x + (point.y - from.y) * y) / std::max(x * x + y * y, 1.0), 0.0, 1.0);
    least = std::min(least, std::hypot(from.x + along * x - point.x, from.y + along * y - point.y));
  }
  return least;
}

}  // namespace

void FillGivenRegions(std::span<const Region> given, const std::vector<Piece>& pieces, Layout& layout) {
  const auto on_scan = [&](const Box& box, double lower = 0) {
    return layout.frame.ToScan(PagePoint{box.CentreX(), box.CentreY() + lower});
  };
  // Outlines overlap, so a piece goes to the nearest of all the lines that enclose it, or else to the first region.
  const auto place_of = [&](const Piece& piece) {
    std::tuple<double, const Region*, const Line*> best(kFar, nullptr, nullptr);
    for (const Region& region : given) {
      if (std::get<1>(best) == nullptr && Encloses(region, on_scan(piece.box))) best = {kFar, &region, nullptr};
      for (const Line& line : region.lines) {
        if (Encloses(line, on_scan(piece.box)))
          best = std::min(
              best, {DistanceToLine(line, on_scan(piece.box, kLeastBodyHeight * layout.text_size)), &region, &line});
      }
    }
    return best;
  };
  std::map<const Region*, std::vector<Piece>> in_regions;
  for (const Piece& piece : pieces) in_regions[std::get<1>(place_of(piece))].push_back(piece);
  for (const Region& region : given) {
    auto [own, slope, size, type] = ColumnOf(in_regions[&region], {.text_size = layout.text_size}, layout.components);
    slope = FindSlope(own, size);
    LayoutRegion filled{{}, FindLines(own, slope, size, layout.components), region.type, &region};
    if (!region.lines.empty()) filled.lines.clear();
    std::map<const Line*, std::vector<Piece>> in_lines;
    for (const Piece& piece : own) in_lines[std::get<2>(place_of(piece))].push_back(piece);
    for (const Line& line : region.lines) {
      if (in_lines.contains(&line)) filled.lines.emplace_back(LineOf(in_lines[&line], slope, size)).given = &line;
    }
    if (!filled.lines.empty()) layout.regions.emplace_back(filled).box = BoxAround(filled.lines);
  }
}

int TurnsOfGiven(std::span<const Region> given) {
  std::int64_t x = 0;
  std::int64_t y = 0;
  for (const Region& region : given) {
    for (const Line& line : region.lines) {
      if (line.baseline.empty()) continue;
      x += line.baseline.back().x - line.baseline.front().x;
      y += line.baseline.back().y - line.baseline.front().y;
    }
  }
  return std::abs(x) >= std::abs(y) ? (x < 0 ? 2 : 0) : y < 0 ? 1 : 3;
}

}  // namespace glyphd::reader
