// glyphctl import
#pragma once

#include <cstdint>
#include <string>

#include "client/ctl/input.h"
#include "client/ctl/library_setup.h"

namespace glyphd::ctl {

struct ImportOptions {
  std::string library;
  InputOptions input;
  NewLibrary new_library;
  std::uint64_t skip = 0;  // Glyphs at the start of the input that an earlier import has added
};

// Gives the exit status.
int Import(client::Channel& channel, const ImportOptions& options, Console& console);

}  // namespace glyphd::ctl
