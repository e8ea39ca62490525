#include "engine/scoring/samples.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace glyphd {
namespace {

// A few straight strokes across the grid.
Record StrokedShape(std::mt19937& random) {
  Record shape{.known = 0x7F};
  for (int stroke = 0; stroke < 5; ++stroke) {
    const std::uint32_t ends = random();
    for (unsigned step = 0; step <= 7; ++step) {
      const auto along = [&](unsigned shift) {
        return ((ends >> shift & 7U) * (7 - step) + (ends >> (shift + 3) & 7U) * step) / 7;
      };
      const std::size_t cell = along(0) * 8 + along(6);
      shape.SetLevel(cell, std::min(15U, shape.Level(cell) + 9));
    }
  }
  for (std::uint8_t& metric : shape.metrics) metric = static_cast<std::uint8_t>(30 + random() % 50);
  return shape;
}

}  // namespace

std::vector<Record> GlyphLikeRecords(std::size_t count, std::uint32_t seed) {
  constexpr std::uint32_t kShapes = 256;
  std::mt19937 random(0);
  std::vector<Record> shapes(kShapes);
  for (Record& shape : shapes) shape = StrokedShape(random);

  random.seed(seed);
  std::vector<Record> records(count);
  for (Record& record : records) {
    const std::uint32_t rarest = 1 + random() % kShapes;
    record = shapes[random() % rarest];
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      const int level = static_cast<int>(record.Level(cell));
      const int wear = level == 0 ? 1 : 3;
      record.SetLevel(cell, std::clamp(level - wear + static_cast<int>(random() % (2 * wear + 1)), 0, 15));
    }
    for (std::uint8_t& metric : record.metrics) metric = static_cast<std::uint8_t>(metric + random() % 5);
  }
  return records;
}

std::unique_ptr<const Segment> SegmentOf(std::vector<Record> records, const Tables& tables) {
  std::vector<std::uint32_t> ids(records.size());
  std::iota(ids.begin(), ids.end(), 0U);
  return std::make_unique<const Segment>(std::move(ids), std::move(records), tables);
}

}  // namespace glyphd
