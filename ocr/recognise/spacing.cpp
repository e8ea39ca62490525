#include "ocr/recognise/spacing.h"

#include <algorithm>
#include <array>
#include <vector>

#include "ocr/page/quantile.h"

namespace glyphd::reader {

// A gap within a word is the usual one plus a bearing on either side. Each side is fitted in turn to what the other
// leaves.
Spacing::Spacing(std::span<const GapCount> gaps) {
  constexpr float kDoubt = 6;  // As if so many usual gaps had been seen beside each letter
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

float UsualGaps::LeastSpace() const {
  constexpr float kEarliest = 0.1F;
  constexpr float kLatest = 0.4F;
  return letter + std::clamp((word - letter) / 2, kEarliest, kLatest);
}

UsualGaps FindUsualGaps(std::vector<float> gaps, std::optional<UsualGaps> expected) {
  constexpr int kPull = 2;  // So many gaps of the expected sizes join each heap
  constexpr float kLeastWider = 0.12F;
  constexpr std::size_t kTelling = 100;
  // About one gap in six is a space, however tight the setting is.
  UsualGaps usual = expected || gaps.size() < kTelling ? expected.value_or(UsualGaps())
                                                       : UsualGaps{Quantile(gaps, 0.4), Quantile(gaps, 0.92)};
  gaps.insert(gaps.end(), kPull, usual.letter);
  gaps.insert(gaps.end(), kPull, usual.word);
  std::ranges::sort(gaps);
  for (int round = 0; round < 6; ++round) {
    const float least_space = usual.letter + std::max(kLeastWider, 0.45F * (usual.word - usual.letter));
    const auto narrow = static_cast<std::size_t>(std::ranges::lower_bound(gaps, least_space) - gaps.begin());
    if (narrow == 0 || narrow == gaps.size()) break;
    usual = {gaps[narrow / 2], gaps[narrow + (gaps.size() - narrow) * 2 / 5]};
  }
  return usual;
}

UsualGaps FindUsualGaps(std::span<const Lattice> lines, std::optional<UsualGaps> expected) {
  std::vector<float> gaps;
  for (const Lattice& line : lines) {
    for (std::size_t at = 1; at < line.slices.size(); ++at) {
      if (line.nodes[at].cut == 0 && line.nodes[at].gap > -0.1F) gaps.push_back(std::min(line.nodes[at].gap, 2.0F));
    }
  }
  return FindUsualGaps(std::move(gaps), expected);
}

}  // namespace glyphd::reader
