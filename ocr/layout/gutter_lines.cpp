#include "ocr/layout/gutter_lines.h"

#include <algorithm>
#include <cmath>

#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr double kWidestSpace = 1.3;  // Beside the other spaces of its line

// Rounded towards the lower.
int ValueAtShare(const std::vector<int>& values, double share) {
  return Quantile(values, share * (1 - 1.0 / static_cast<double>(values.size() + values.empty())));
}

LinePart LinePartOf(std::span<Box> letters) {
  std::ranges::sort(letters, {}, &Box::left);
  std::vector<int> heights;
  for (const Box& letter : letters) heights.push_back(letter.Height());
  LinePart part{letters[0], ValueAtShare(heights, 0.25)};
  std::vector<int> spaces;
  for (const Box& letter : letters) {
    if (2 * (letter.left - part.box.right) > part.height) spaces.push_back(letter.left - part.box.right);
    part.box = part.box.Union(letter);
  }
  part.space = ValueAtShare(spaces, 0.5);
  return part;
}

}  // namespace

std::vector<LinePart> LinePartsOf(std::vector<Box> letters, double text_size) {
  std::ranges::sort(letters, {}, &Box::CentreY);
  std::vector<LinePart> parts;
  for (std::size_t first = 0, end = 1; first < letters.size(); ++end) {
    if (end < letters.size() && letters[end].CentreY() - letters[end - 1].CentreY() < 0.6 * text_size) continue;
    parts.push_back(LinePartOf(std::span(letters).subspan(first, end - first)));
    first = end;
  }
  return parts;
}

double GutterLines::Meeting::GapInSpaces() const {
  const auto [narrow, wide] = std::minmax(left.space, right.space);
  const double space = narrow > 0 ? narrow : wide > 0 ? wide : 0.9 * std::max(left.height, right.height);
  return Gap() / space;
}

GutterLines::GutterLines(std::span<const LinePart> left, std::span<const LinePart> right, std::span<const Box> rules,
                         double text_size)
    : size_(text_size) {
  std::vector<int> starts;
  std::vector<int> gaps;
  for (const LinePart& part : right) {
    const double level = part.box.CentreY();
    const auto beside = std::ranges::find_if(
        left, [&](const LinePart& other) { return std::abs(other.box.CentreY() - level) < 0.6 * part.height; });
    const bool ruled =
        std::ranges::any_of(rules, [&](const Box& rule) { return rule.top < level && level < rule.bottom; });
    meetings_.push_back({beside == left.end() ? LinePart() : *beside, part, ruled});
    starts.push_back(part.box.left);
    gaps.push_back(meetings_.back().Gap());
  }
  usual_start_ = ValueAtShare(starts, 0.4);
  usual_gap_ = ValueAtShare(gaps, 0.5);
}

bool GutterLines::IsAligned(const Meeting& meeting) const {
  return std::abs(meeting.right.box.left - usual_start_) <= 0.25 * size_;
}

std::vector<Box> GutterLines::Crossings() const {
  const bool has_rule = std::ranges::any_of(meetings_, &Meeting::ruled);
  std::vector<Box> crossings;
  for (const Meeting& meeting : meetings_) {
    const bool at_an_end = &meeting == &meetings_.front() || &meeting == &meetings_.back();
    const bool starts_early = meeting.right.box.left < usual_start_ && !IsAligned(meeting);
    // A comma widens the space after it.
    if (meeting.ruled || meeting.GapInSpaces() > (at_an_end && starts_early ? 2.2 : kWidestSpace)) continue;
    // One sign is not enough: the longest line of a ragged column is narrow too, and a quotation starts late.
    const bool narrow = meeting.Gap() < 0.8 * usual_gap_;
    if (narrow ? !IsAligned(meeting) || has_rule || at_an_end : !IsAligned(meeting) && has_rule) {
      crossings.push_back(meeting.left.box.Union(meeting.right.box));
    }
  }
  return crossings;
}

int GutterLines::Evidence() const {
  int points = 0;
  for (const Meeting& meeting : meetings_) {
    if (!IsAligned(meeting)) continue;
    const bool unlike =
        meeting.GapInSpaces() > kWidestSpace || meeting.Gap() < 0.7 * std::max(meeting.left.space, meeting.right.space);
    points += 1 + static_cast<int>(unlike) + static_cast<int>(meeting.left.height > 0 && meeting.Gap() >= 4 * size_);
  }
  return points;
}

}  // namespace glyphd::reader
