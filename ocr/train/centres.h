// The typical shapes of each label, which guide an alignment before there is a library.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "glyphd/page.h"
#include "glyphd/reader_library.h"
#include "ocr/recognise/shape.h"

namespace glyphd::reader {

using LabelSamples = std::map<std::string, std::vector<Record>>;  // By label
using Centres = std::map<std::string, std::vector<Centre>>;

// The few shapes that recur under each label, less those whose nearest samples mostly have other labels.
Centres FindCentres(const LabelSamples& samples, int reach, int least_count, unsigned threads);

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
