// glyphctl encode
#pragma once

#include <string>

#include "client/ctl/input.h"

namespace glyphd::ctl {

// Writes records as .npy, with any labels in <stem>.labels beside it, or as CSV. Gives the exit status.
int EncodeFiles(const InputOptions& options, const std::string& output, Console& console);

}  // namespace glyphd::ctl
