#include "ocr/layout/broken_rules.h"

#include <algorithm>
#include <cmath>

namespace glyphd::reader {

// Stems and dots stand one above another too, but further apart, and not through four lines.
std::vector<Box> TakeBrokenRules(std::vector<Piece>& pieces, double text_size) {
  const double widest = 0.35 * text_size;
  const double most_gap = 0.65 * text_size;
  std::vector<std::vector<Piece>> chains;
  std::vector<std::size_t> open;
  for (const Piece& piece : pieces) {
    const Box& box = piece.box;
    if (box.Width() > widest + 0.03 * box.Height()) continue;
    std::erase_if(open, [&](std::size_t chain) { return box.top - chains[chain].back().box.bottom > most_gap; });
    const auto above = std::ranges::find_if(open, [&](std::size_t chain) {
      const Box& last = chains[chain].back().box;
      return box.top >= last.bottom &&
             std::abs(box.CentreX() - last.CentreX()) <= 0.1 * text_size + 0.04 * (box.bottom - last.top);
    });
    if (above != open.end()) {
      chains[*above].push_back(piece);
    } else {
      open.push_back(chains.size());
      chains.push_back({piece});
    }
  }
  std::vector<Box> rules;
  std::vector<int> parts;
  for (const std::vector<Piece>& chain : chains) {
    const Box rule = chain.front().box.Union(chain.back().box);
    if (chain.size() < 5 || rule.Height() < 9 * text_size) continue;
    rules.push_back(rule);
    for (const Piece& piece : chain) parts.push_back(piece.component);
  }
  std::ranges::sort(parts);
  std::erase_if(pieces, [&](const Piece& piece) { return std::ranges::binary_search(parts, piece.component); });
  return rules;
}

}  // namespace glyphd::reader
