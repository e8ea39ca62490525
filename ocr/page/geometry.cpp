#include "ocr/page/geometry.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace glyphd::reader {

Point Turned(Point point, int width, int height, int quarter_turns) {
  for (int turn = 0; turn < quarter_turns; ++turn) {
    point = {height - point.y, point.x};
    std::swap(width, height);
  }
  return point;
}

Box Turned(const Box& box, int width, int height, int quarter_turns) {
  const Point one = Turned(Point{box.left, box.top}, width, height, quarter_turns);
  const Point other = Turned(Point{box.right, box.bottom}, width, height, quarter_turns);
  return {std::min(one.x, other.x), std::min(one.y, other.y), std::max(one.x, other.x), std::max(one.y, other.y)};
}

Page Upright(Page page) {
  const int turns = std::exchange(page.quarter_turns, 0);
  const auto turn = [&](Box& box) { box = Turned(box, page.width, page.height, turns); };
  for (Region& region : page.regions) {
    turn(region.box);
    for (Line& line : region.lines) {
      turn(line.box);
      for (Point& point : line.baseline) point = Turned(point, page.width, page.height, turns);
      for (Word& word : line.words) {
        turn(word.box);
        for (Character& character : word.characters) turn(character.box);
      }
    }
  }
  if (turns % 2 == 1) std::swap(page.width, page.height);
  return page;
}

double BaselineAt(const Line& line, double x) {
  const auto after = std::ranges::find_if(line.baseline, [&](Point point) { return point.x > x; });
  if (after == line.baseline.begin()) return after->y;
  const Point before = after[-1];
  if (after == line.baseline.end()) return before.y;
  return std::lerp(before.y, after->y, (x - before.x) / (after->x - before.x));
}

}  // namespace glyphd::reader
