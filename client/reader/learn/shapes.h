// The typical shapes of each label, which guide an alignment before there is a library.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "glyphd/reader.h"

namespace glyphd::reader {

// A record, spread out for arithmetic.
class Shape {
 public:
  explicit Shape(const Record& record);

  // As the default model gives it.
  [[nodiscard]] int Score(const Shape& other) const;

 private:
  std::array<std::int16_t, kCells> levels_;
  std::array<std::int16_t, 8> metrics_{};
  std::array<std::int16_t, 8> caps_{};  // 0 for a metric that is unknown
};

// The mean of some records that are alike.
struct Centre {
  Record record;
  Shape shape;
  int count = 1;
};

// Each record joins the nearest centre that is within `reach`, or else begins one. The largest come first.
std::vector<Centre> Cluster(std::span<const Record> records, int reach);

using Samples = std::map<std::string, std::vector<Record>>;  // By label
using Centres = std::map<std::string, std::vector<Centre>>;

// The few shapes that recur under each label, less those whose nearest samples mostly have other labels.
Centres FindCentres(const Samples& samples, int reach, int least_count, unsigned threads);

// Keeps the largest few of each label.
void MergeCentres(Centres& centres, const Centres& more);

// Answers as Library::Top does, with the centres for entries.
class CentreMatcher {
 public:
  explicit CentreMatcher(const Centres& centres);

  [[nodiscard]] const std::vector<Library::Entry>& Entries() const { return entries_; }
  [[nodiscard]] std::vector<Result> Top(std::span<const Record> records, unsigned k) const;

 private:
  std::vector<Library::Entry> entries_;  // Each label's together
  std::vector<Shape> shapes_;
  std::vector<std::uint32_t> label_ends_;
};

}  // namespace glyphd::reader
