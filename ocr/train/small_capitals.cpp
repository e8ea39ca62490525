#include "ocr/train/small_capitals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace glyphd::reader {
namespace {

constexpr float kSmallCapitalHeight = 34;
constexpr int kShortestCapital = 41;
constexpr int kSameSmallCapital = 300;  // Scores
constexpr int kHeldAlready = 100;
constexpr std::string_view kUnlikeTheirSmallLetters = "ABDEFGHLMNRT";
constexpr std::string_view kLikeTheirSmallLetters = "COSVWXZ";

std::string SmallLetter(char capital) { return {static_cast<char>(capital - 'A' + 'a')}; }

// The commonest form of the capital, at the height of the short letters and a little wider.
std::optional<Record> ShrunkCapital(const Centres& book, char capital) {
  constexpr int kOnBaseline = 128;
  const auto found = book.find({capital});
  if (found == book.end()) return std::nullopt;
  std::vector<Record> tall;
  for (const Centre& entry : found->second) {
    if (entry.record.Knows(kTop) && entry.record.metrics[kTop] >= kOnBaseline + kShortestCapital)
      tall.push_back(entry.record);
  }
  if (tall.empty()) return std::nullopt;
  Record record = Cluster(tall, kSameSmallCapital).front().record;
  const float scale = kSmallCapitalHeight / static_cast<float>(record.metrics[kTop] - kOnBaseline);
  const auto shrink = [&](Metric metric, int zero, float times) {
    record.metrics[metric] =
        static_cast<std::uint8_t>(zero + std::lround(static_cast<float>(record.metrics[metric] - zero) * times));
  };
  shrink(kHeight, 0, scale);
  shrink(kWidth, 0, 1.06F * scale);
  shrink(kArea, 0, 1.06F * scale);
  shrink(kTop, kOnBaseline, scale);
  shrink(kBottom, kOnBaseline, scale);
  return record;
}

bool Holds(const Centres& book, const std::string& label, const Record& record, int reach) {
  const auto found = book.find(label);
  const Shape shape(record);
  return found != book.end() && std::ranges::any_of(found->second, [&](const Centre& entry) {
           return entry.record.metrics[kHeight] < record.metrics[kHeight] + 6 && shape.Score(entry.shape) < reach;
         });
}

}  // namespace

void AddSmallCapitals(const Centres& book, PageEntries& page) {
  constexpr int kFewestLetters = 3;
  std::map<char, Record> shrunk;
  for (char capital = 'A'; capital <= 'Z'; ++capital) {
    if (const std::optional<Record> record = ShrunkCapital(book, capital)) shrunk[capital] = *record;
  }
  int as_small = 0;
  int as_capitals = 0;
  for (const auto& [capital, record] : shrunk) {
    if (kUnlikeTheirSmallLetters.find(capital) == std::string_view::npos) continue;
    as_small += Holds(book, SmallLetter(capital), record, kSameSmallCapital);
    as_capitals += Holds(book, {capital}, record, kSameSmallCapital);
  }
  const auto add = [&](const std::string& label, const Record& record) {
    if (Holds(book, label, record, kHeldAlready)) return;
    page.records.push_back(record);
    page.labels.push_back(label);
  };
  for (const auto& [capital, record] : shrunk) {
    const bool alike = kLikeTheirSmallLetters.find(capital) != std::string_view::npos;
    if (as_small >= kFewestLetters && !alike) add(SmallLetter(capital), record);
    if (as_small < kFewestLetters || as_capitals >= kFewestLetters) add({capital}, record);
  }
}

}  // namespace glyphd::reader
