// What a job asks, and what it gets for each chunk of its input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "client/records/chunk.h"
#include "glyphd/commands.h"

namespace glyphd::ctl {

enum class Mode { kBest, kTop, kWithin, kScores, kLearn };

struct Job {
  std::string library;
  client::Description description;  // As the job began
  Mode mode = Mode::kBest;
  unsigned k = 1;                      // Results per glyph. In kBest it is 2 where the rival is wanted
  std::vector<std::uint32_t> columns;  // kScores: the id of each column
  client::Filter filter;
  bool distinct = false;
  std::uint16_t margin = kLoosestBound;
  bool confident = false;  // The confidences of pages mean something
};

struct Answers {
  Chunk chunk;
  std::vector<Result> results;               // Each glyph's, best first, one list after another. kScores: only the best
  std::vector<std::size_t> ends;             // kWithin: where each list ends. Otherwise the lists are equally long
  std::size_t each = 1;                      // That length
  std::vector<std::uint16_t> scores;         // kScores: a row per glyph
  std::map<std::size_t, std::string> typed;  // The glyphs that somebody typed, under a label that no entry has

  [[nodiscard]] std::size_t size() const { return chunk.records.size(); }

  [[nodiscard]] std::span<const Result> Of(std::size_t glyph) const {
    if (ends.empty()) {
      return std::span(results).subspan(glyph * each, each);
    }
    const std::size_t begin = glyph == 0 ? 0 : ends[glyph - 1];
    return std::span(results).subspan(begin, ends[glyph] - begin);
  }

  // Rank 0 is the best. No match past the end of the glyph's list.
  [[nodiscard, gnu::always_inline]] Result At(std::size_t glyph, std::size_t rank = 0) const {
    const std::span<const Result> list = Of(glyph);
    return rank < list.size() ? list[rank] : Result{.score = chunk.records[glyph].bound};
  }

  // LEARN added this glyph: it has an id, with a score that no match can have.
  [[nodiscard]] bool Added(std::size_t glyph) const {
    return At(glyph).Matched() && At(glyph).score == chunk.records[glyph].bound;
  }

  [[nodiscard]] std::string_view Expected(std::size_t glyph) const {
    return chunk.labels.empty() ? std::string_view() : chunk.labels[glyph];
  }
};

}  // namespace glyphd::ctl
