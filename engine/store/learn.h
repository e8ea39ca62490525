// Match or add.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/library/snapshot.h"
#include "engine/scoring/backend.h"

namespace glyphd {

struct Lesson {
  std::vector<Result> results;       // One per request, as if they had come one at a time
  std::vector<std::uint32_t> added;  // Positions of the requests to add, in order; their ids start at NextId()
};

// Changes nothing: the caller adds the requests that Lesson::added names, with their labels.
Lesson Learn(Backend& backend, const Snapshot& library, std::span<const Record> requests, Work& work);

}  // namespace glyphd
