// Scoring on the calling thread, without a launch: for small batches, and for when there is no device to trust.
#pragma once

#include <memory>

#include "engine/scoring/backend.h"

namespace glyphd {

std::unique_ptr<Backend> MakeHostBackend();

}  // namespace glyphd
