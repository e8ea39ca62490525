#include "ocr/recognise/spacing.h"

#include <algorithm>
#include <array>
#include <vector>

namespace glyphd::reader {

// A gap within a word is the usual one plus a bearing on either side. Each side is fitted in turn to what the other
// leaves.
Spacing::Spacing(std::span<const GapCount> gaps) {
  constexpr float kDoubt = 3;  // As if so many usual gaps had been seen beside each letter
  struct Mean {
    float value = 0;
    float sum = 0;
    float count = 0;
  };
  struct Pair {
    std::array<Mean*, 2> sides;
    float sum;
    float count;
  };
  std::array<std::map<std::string, Mean>, 2> sides;
  std::vector<Pair> pairs;
  Mean usual;
  for (const GapCount& gap : gaps) {
    pairs.push_back({{&sides[0][gap.before], &sides[1][gap.after]},
                     static_cast<float>(gap.sum) / 100,
                     static_cast<float>(gap.count)});
    usual.sum += pairs.back().sum;
    usual.count += pairs.back().count;
  }
  for (int round = 0; round < 6; ++round) {
    const int side = 1 - round % 2;
    for (const Pair& pair : pairs) {
      pair.sides[side]->sum += pair.sum - pair.count * (usual.sum / usual.count + pair.sides[1 - side]->value);
      pair.sides[side]->count += pair.count;
    }
    for (auto& [label, mean] : sides[side]) mean = {mean.sum / (mean.count + kDoubt)};
  }
  for (const auto& [label, mean] : sides[0]) bearings_[label].right = mean.value;
  for (const auto& [label, mean] : sides[1]) bearings_[label].left = mean.value;
}

Bearings Spacing::Of(const std::string& label) const {
  const auto found = bearings_.find(label);
  return found == bearings_.end() ? Bearings() : found->second;
}

UsualGaps FindUsualGaps(std::span<const Lattice> lines, UsualGaps expected) {
  constexpr int kPull = 2;  // So many gaps of the expected sizes join each heap
  std::vector<float> gaps;
  for (const Lattice& line : lines) {
    for (std::size_t at = 1; at < line.slices.size(); ++at) {
      if (line.nodes[at].cut == 0 && line.nodes[at].gap > -0.1F) gaps.push_back(std::min(line.nodes[at].gap, 2.0F));
    }
  }
  gaps.insert(gaps.end(), kPull, expected.letter);
  gaps.insert(gaps.end(), kPull, expected.word);
  std::ranges::sort(gaps);
  for (int round = 0; round < 6; ++round) {
    const float least_space = expected.letter + std::max(0.22F, 0.45F * (expected.word - expected.letter));
    const auto narrow = static_cast<std::size_t>(std::ranges::lower_bound(gaps, least_space) - gaps.begin());
    if (narrow == 0 || narrow == gaps.size()) break;
    expected = {gaps[narrow / 2], gaps[(narrow + gaps.size()) / 2]};
  }
  return expected;
}

}  // namespace glyphd::reader
