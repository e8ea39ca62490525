#include "ocr/recognise/junk.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

namespace glyphd::reader {
namespace {

// In text sizes.
constexpr double kRoomBeside = 1;  // Around the lines that are surely text, where a page's other text may stand
constexpr double kRoomAboveAndBelow = 9;
constexpr double kFurthestLongLine = 20;

constexpr std::size_t kFewSteps = 4;  // These make a baseline of their own, so standing on it tells nothing
constexpr std::size_t kMostSpecks = 8;
constexpr float kLeastLetterWeight = 0.3F;
// Shares of a stretch's characters.
constexpr float kLeastStanding = 0.25F;
constexpr float kSurelyStanding = 0.4F;
constexpr float kLeastInWords = 0.5F;
constexpr float kLeastShaped = 0.4F;
// The mean distances beyond which a stretch is junk, by its place and shape.
constexpr float kBesideRunningHead = 40;
constexpr float kLettersInside = 27;
constexpr float kMarksInside = 16;
constexpr float kNumberOutside = 16;
constexpr float kLettersOutside = 13;
constexpr float kMarksOutside = 8;

struct Stretch {
  std::size_t line;
  std::vector<Step> steps;
  Box box;
  float distance = 0;
  float standing = 0;  // The shares of its characters that stand on the baseline,
  float in_words = 0;  // that layout found in words,
  float shaped = 0;    // and that are as high as letters, dashes or in a row of marks

  [[nodiscard]] bool IsSurelyText() const {
    return steps.size() > kFewSteps && standing >= kSurelyStanding &&
           (in_words >= kLeastInWords || distance < kLettersOutside);
  }

  // `at_head`: no line of text stands above it. Elsewhere, one small letter all alone is far more often a crumb.
  [[nodiscard]] float Limit(bool inside, bool beside_text, bool at_head) const {
    const bool stands = steps.size() <= kFewSteps || standing >= kLeastStanding || in_words >= kLeastInWords;
    const bool crumb =
        !beside_text && !at_head && steps.size() == 1 && steps[0].letter->first_kind == CharacterKind::kLower;
    if (!stands || crumb || (shaped < kLeastShaped && in_words < kLeastInWords))
      return inside ? kMarksInside : kMarksOutside;
    const bool is_number = std::ranges::all_of(steps, [](const Step& step) { return step.letter->digits > 0; });
    if (!inside && beside_text && is_number) return at_head ? kLettersInside : kNumberOutside;
    if (!inside) return kLettersOutside;
    return beside_text && at_head ? kBesideRunningHead : kLettersInside;
  }
};

Stretch StretchOf(const Lattice& lattice, std::size_t line, std::span<const Step> steps) {
  constexpr int kOnBaseline = 128;
  constexpr int kLetterHeight = 24;
  Stretch stretch{line, {steps.begin(), steps.end()}, lattice.candidates[steps[0].candidate].box};
  const float share = 1 / static_cast<float>(steps.size());
  for (const Step& step : steps) {
    const Record& record = lattice.records[step.candidate];
    const Candidate& candidate = lattice.candidates[step.candidate];
    const Piece::Kind kind = lattice.slices[candidate.first].kind;
    const bool is_body = record.metrics[kHeight] >= kLetterHeight && candidate.weight > kLeastLetterWeight;
    stretch.box = stretch.box.Union(candidate.box);
    stretch.distance += share * step.distance;
    if (is_body && record.Knows(kBottom) && std::abs(record.metrics[kBottom] - kOnBaseline) <= 4)
      stretch.standing += share;
    if (kind == Piece::Kind::kInWord) stretch.in_words += share;
    if (is_body || kind == Piece::Kind::kMarkInRow || step.letter->dash) stretch.shaped += share;
  }
  return stretch;
}

}  // namespace

Junk TakeOutJunk(const Layout& layout, PageSearch& search) {
  std::vector<Stretch> stretches;
  std::vector<Box> rooms;
  std::vector<bool> has_text(search.paths.size());
  for (std::size_t line = 0; line < search.paths.size(); ++line) {
    const Lattice& lattice = search.lattices[line];
    const std::vector<Step> steps = std::exchange(search.paths[line].steps, {});
    const auto far_apart = [&](const Step& one, const Step& next) {
      return lattice.Gap(lattice.candidates[one.candidate], lattice.candidates[next.candidate]) > kStretchGap;
    };
    for (auto first = steps.begin(), end = first; first != steps.end(); first = end) {
      end = std::adjacent_find(first, steps.end(), far_apart);
      if (end != steps.end()) ++end;
      const Stretch& stretch = stretches.emplace_back(StretchOf(lattice, line, {first, end}));
      has_text[line] = has_text[line] || stretch.IsSurelyText();
      if (stretch.IsSurelyText())
        rooms.push_back(stretch.box.Grown(static_cast<int>(kRoomBeside * layout.text_size),
                                          static_cast<int>(kRoomAboveAndBelow * layout.text_size)));
    }
  }
  const auto head = static_cast<std::size_t>(std::find(has_text.begin(), has_text.end(), true) - has_text.begin());
  Junk junk;
  for (const Stretch& stretch : stretches) {
    // Short lines leave the room that the longest of their column show.
    const auto is_over = [&](const Box& room) {
      return 2 * room.OverlapX(stretch.box) > stretch.box.Width() &&
             room.OverlapY(stretch.box) > -kFurthestLongLine * layout.text_size;
    };
    const auto is_level = [&](const Box& room) { return room.OverlapY(stretch.box) > 0; };
    const bool inside = rooms.empty() || (std::ranges::any_of(rooms, is_over) && std::ranges::any_of(rooms, is_level));
    const float limit = stretch.Limit(inside, has_text[stretch.line], stretch.line <= head);
    if (stretch.IsSurelyText() || stretch.distance <= limit) {
      std::ranges::copy(stretch.steps, std::back_inserter(search.paths[stretch.line].steps));
      continue;
    }
    junk.characters += stretch.steps.size();
    if (inside && stretch.steps.size() > kMostSpecks)
      junk.amid_text = junk.amid_text.value_or(stretch.box).Union(stretch.box);
  }
  return junk;
}

}  // namespace glyphd::reader
