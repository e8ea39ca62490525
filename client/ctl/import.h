// glyphctl import
#pragma once

#include <string>

#include "client/ctl/input.h"
#include "client/ctl/library_setup.h"

namespace glyphd::ctl {

struct ImportOptions {
  std::string library;
  InputOptions input;
  NewLibrary new_library;
};

// Gives the exit status.
int Import(client::Channel& channel, const ImportOptions& options, Console& console);

}  // namespace glyphd::ctl
