#include "client/tables/reading.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ocr/page/geometry.h"
#include "ocr/recognise/page_reader.h"

namespace glyphd::ctl {
namespace {

// With no search among cuts, the best label's share is judged from its rival alone.
float PlainConfidence(std::span<const Result> matches, const Entries& entries) {
  const std::string_view label = matches.empty() ? "" : entries.Label(matches[0].id);
  if (label.empty()) return 0;
  const auto rival = std::ranges::find_if(
      matches, [&](const Result& each) { return each.Matched() && entries.Label(each.id) != label; });
  const double lead = std::sqrt(rival == matches.end() ? kLoosestBound : rival->score) - std::sqrt(matches[0].score);
  return reader::Confidence(static_cast<float>(1 / (1 + std::exp(-lead))), matches[0].score);
}

double MedianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Our encoder measures a glyph's height and foot in 32nds of the text size, with the baseline at 128.
void MeasureLine(reader::Line& line, const reader::Page& page) {
  const auto upright = [&](const reader::Box& box) { return Turned(box, page.width, page.height, page.quarter_turns); };
  std::vector<double> sizes;
  std::vector<double> feet;
  for (const reader::Word& word : line.words) {
    for (const reader::Character& character : word.characters) {
      const reader::Box box = upright(character.box);
      const Record& record = character.record;
      sizes.push_back(32.0 * (box.bottom - box.top) / std::max<int>(1, record.metrics[kHeight]));
      feet.push_back(box.bottom + (record.Knows(kBottom) ? (record.metrics[kBottom] - 128) * sizes.back() / 32 : 0));
    }
  }
  line.text_size = static_cast<float>(MedianOf(sizes));
  const auto few = std::min<std::ptrdiff_t>(std::ssize(feet), 5);
  const reader::Box box = upright(line.box);
  const reader::Box frame = upright({0, 0, page.width, page.height});
  const auto on_page = [&](int x, double y) {
    return Turned(reader::Point{x, std::clamp(static_cast<int>(std::lround(y)), 0, frame.bottom)}, frame.right,
                  frame.bottom, (4 - page.quarter_turns) % 4);
  };
  line.baseline = {on_page(box.left, MedianOf({feet.begin(), feet.begin() + few})),
                   on_page(box.right, MedianOf({feet.end() - few, feet.end()}))};
}

// A region goes on for as long as each line lies below the one before, and shares some of its width.
std::vector<reader::Region> RegionsOf(std::vector<reader::Line> lines, const reader::Page& page) {
  std::vector<reader::Region> regions;
  Box previous;
  for (reader::Line& line : lines) {
    MeasureLine(line, page);
    const Box box = (Turned(line.box, page.width, page.height, page.quarter_turns));
    if (regions.empty() || box.top < previous.top || box.OverlapX(previous) <= 0) regions.emplace_back();
    regions.back().lines.push_back(std::move(line));
    previous = box;
  }
  return regions;
}

}  // namespace

const reader::Page* ReadPageOf(const Chunk& chunk) {
  const auto* reading = std::any_cast<reader::PageReading>(&chunk.made);
  if (reading == nullptr) return nullptr;
  if (reading->failure) std::rethrow_exception(reading->failure);
  return &reading->page;
}

std::vector<float> ConfidencesOf(const Answers& answers, const Entries& entries) {
  std::vector<float> confidences;
  const reader::Page* page = ReadPageOf(answers.chunk);
  if (page == nullptr) {
    for (std::size_t glyph = 0; glyph < answers.chunk.places.size(); ++glyph)
      confidences.push_back(PlainConfidence(answers.Of(glyph), entries));
    return confidences;
  }
  for (const reader::Character* character : reader::CharactersOf(*page)) confidences.push_back(character->confidence);
  return confidences;
}

void PageGatherer::Add(const Answers& answers) {
  const Chunk& chunk = answers.chunk;
  if (chunk.page_width == 0) {
    throw Error(ErrorKind::kInvalid, chunk.source + " is not a page, so it has no lines and words: write CSV instead");
  }
  if (counter_.Enter(chunk)) Finish();
  if (const reader::Page* page = ReadPageOf(answers.chunk)) {
    take_(*page);
    return;
  }
  page_ = {.source = chunk.source,
           .number = chunk.page,
           .width = chunk.page_width,
           .height = chunk.page_height,
           .quarter_turns = chunk.quarter_turns};
  AddCharacters(answers);
}

void PageGatherer::AddCharacters(const Answers& answers) {
  const std::vector<float> confidences = ConfidencesOf(answers, entries_);
  for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
    gap_ = std::max(gap_, answers.chunk.places[glyph].before);
    const Result best = answers.At(glyph);
    const std::string_view label = entries_.Label(best.id);
    if (label == reader::kNotALetter) continue;
    if (gap_ == Break::kLine) lines_.emplace_back();
    if (gap_ != Break::kNone) lines_.back().words.emplace_back();
    gap_ = Break::kNone;
    reader::Character character{{best.id, std::string(label.empty() ? kUnread : label), best.score},
                                BoxFromTop(answers.chunk, glyph),
                                {},
                                confidences[glyph],
                                answers.chunk.records[glyph]};
    const Result rival = answers.At(glyph, 1);
    if (const std::string_view other = entries_.Label(rival.id); !other.empty() && other != label)
      character.rivals.push_back({rival.id, std::string(other), rival.score});
    lines_.back().words.back().characters.push_back(std::move(character));
  }
}

void PageGatherer::Finish() {
  if (!page_) return;
  if (!lines_.empty()) {
    page_->regions = {{.lines = std::exchange(lines_, {})}};
    reader::SumUp(*page_);  // Gives the lines their boxes, by which they are then sorted into regions
    page_->regions = RegionsOf(std::move(page_->regions[0].lines), *page_);
    reader::SumUp(*page_);
  }
  take_(*page_);
  page_.reset();
  gap_ = Break::kLine;
}

}  // namespace glyphd::ctl
