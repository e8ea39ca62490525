// The plain serial loop, which defines the right answer.
#pragma once

#include <memory>

#include "engine/scoring/backend.h"

namespace glyphd {

std::unique_ptr<Backend> MakeReferenceBackend();

}  // namespace glyphd
