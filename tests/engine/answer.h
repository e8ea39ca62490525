// Puts a question straight to one backend, for tests and benchmarks.
#pragma once

#include "engine/batching/progress.h"

namespace glyphd {

// `shortlists` may be null. Throws Error.
inline Answers Answer(Backend& backend, const Snapshot& library, const Question& question,
                      std::span<const Record> requests, const Shortlists* shortlists, Work& work,
                      std::size_t max_bytes = std::numeric_limits<std::size_t>::max()) {
  Progress progress({.library = {std::shared_ptr<void>(), &library},
                     .question = question,
                     .requests = requests,
                     .shortlists = shortlists != nullptr ? std::optional(*shortlists) : std::nullopt,
                     .max_bytes = max_bytes});
  BatchScorer().ScoreWhole(backend, progress, work);
  if (progress.error) throw Error(*progress.error);
  return std::move(progress.answers);
}

}  // namespace glyphd
