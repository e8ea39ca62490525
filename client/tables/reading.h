// What a job's answers say of a page, whether the reader cut it, or it was cut plainly or at its boxes.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "client/tables/answers.h"
#include "client/tables/entry_cache.h"
#include "client/tables/numbering.h"
#include "glyphd/reader.h"

namespace glyphd::ctl {

// Stands for a glyph with no match, or an unlabelled one.
inline constexpr std::string_view kUnread = "\uFFFD";

// Null unless the chunk was cut by matching. Throws what the library refused meanwhile.
const reader::Page* ReadPageOf(const Chunk& chunk);

// For each glyph of a page, the chance that its label is right. Empty for what is not a page.
std::vector<float> ConfidencesOf(const Answers& answers, const Entries& entries);

// Puts answers together as whole pages.
class PageGatherer {
 public:
  PageGatherer(const Entries& entries, std::function<void(const reader::Page&)> take)
      : entries_(entries), take_(std::move(take)) {}

  // Throws Error (kInvalid) for what is not a page.
  void Add(const Answers& answers);
  // Hands over the page in hand.
  void Finish();

 private:
  void AddCharacters(const Answers& answers);

  const Entries& entries_;
  std::function<void(const reader::Page&)> take_;
  PageCounter counter_;
  std::optional<reader::Page> page_;  // Without its regions
  std::vector<reader::Line> lines_;   // With only their characters
  Break gap_ = Break::kLine;          // The widest since the last character
};

}  // namespace glyphd::ctl
