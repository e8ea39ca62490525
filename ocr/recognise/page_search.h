// Reads all the lines of a page, each at the text size that suits it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ocr/recognise/best_path.h"

namespace glyphd::reader {

// kMatchesEach results for each record, as Library::Top gives them.
using MatchRecords = std::function<std::vector<Result>(std::span<const Record>)>;

// Each of the three has an element for each line of the layout, in reading order.
struct PageSearch {
  std::vector<Lattice> lattices;
  std::vector<std::vector<Result>> matches;
  std::vector<Path> paths;

  // The mean of the paths' distances, by their lengths.
  [[nodiscard]] float Distance() const;
};

// At the page's text size.
std::vector<Lattice> CutLines(const Layout& layout);

// `lattices` has one for each line, at any text size.
PageSearch SearchPage(const Layout& layout, std::vector<Lattice> lattices, const Typeface& typeface,
                      const MatchRecords& match);

}  // namespace glyphd::reader
