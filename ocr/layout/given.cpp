#include "ocr/layout/given.h"

#include <cmath>

#include "ocr/layout/columns.h"
#include "ocr/layout/lines.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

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
  double least = line.baseline.size() < 2 ? std::abs(point.y - line.box.bottom + 0.25 * line.box.Height()) : 1e9;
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
  // Outlines overlap, so a piece goes to the nearest of all the lines that enclose it.
  const auto on_scan = [&](const Box& box, double lower = 0) {
    return layout.frame.ToScan(PagePoint{box.CentreX(), box.CentreY() + lower});
  };
  const auto line_of = [&](const Piece& piece) {
    const PagePoint foot = on_scan(piece.box, kLeastBodyHeight * layout.text_size);
    const Line* nearest = nullptr;
    for (const Region& region : given) {
      for (const Line& line : region.lines) {
        if (Encloses(line, on_scan(piece.box)) &&
            (nearest == nullptr || DistanceToLine(line, foot) < DistanceToLine(*nearest, foot)))
          nearest = &line;
      }
    }
    return nearest;
  };
  std::vector<const Line*> lines(pieces.size());
  std::ranges::transform(pieces, lines.begin(), line_of);
  for (const Region& region : given) {
    std::vector<Piece> own;
    for (std::size_t at = 0; at < pieces.size(); ++at) {
      const bool in_a_line = std::ranges::any_of(region.lines, [&](const Line& line) { return &line == lines[at]; });
      if (in_a_line || (lines[at] == nullptr && Encloses(region, on_scan(pieces[at].box)))) own.push_back(pieces[at]);
    }
    const double size = ColumnOf(own, {.text_size = layout.text_size}, layout.components).text_size;
    const double slope = FindSlope(own, size);
    LayoutRegion filled{.type = region.type, .given = &region};
    if (region.lines.empty()) filled.lines = FindLines(own, slope, size, layout.components);
    DivideTouchingLines(own, slope, size, layout.components);
    std::vector<std::vector<Piece>> members(region.lines.size());
    for (const Piece& piece : own) {
      const auto found = std::ranges::find(region.lines, line_of(piece), [](const Line& line) { return &line; });
      if (found != region.lines.end()) members[found - region.lines.begin()].push_back(piece);
    }
    for (std::size_t at = 0; at < members.size(); ++at) {
      if (!members[at].empty())
        filled.lines.emplace_back(LineOf(std::move(members[at]), slope, size)).given = &region.lines[at];
    }
    if (filled.lines.empty()) continue;
    filled.box = BoxAround(filled.lines);
    layout.regions.push_back(std::move(filled));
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
