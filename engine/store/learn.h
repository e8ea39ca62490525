// LEARN: match each request, or else add it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/library/snapshot.h"

namespace glyphd {

// Gives each request's best match in a version of a library.
using ScoreFunction = std::function<std::vector<Result>(std::shared_ptr<const Snapshot>, std::span<const Record>)>;

struct LearnPlan {
  std::vector<Result> results;       // One per request, as if they had come one at a time
  std::vector<std::uint32_t> added;  // Positions of the requests to add, in order; their ids start at NextId()
};

// Changes nothing: the caller adds the requests that the plan names, with their labels.
LearnPlan PlanLearn(const ScoreFunction& score, const Snapshot& library, std::span<const Record> requests);

}  // namespace glyphd
