// `glyphctl status`: the essentials of a running daemon.
#pragma once

#include <iosfwd>

#include "glyphd/client.h"

namespace glyphd {

// Throws Error.
void PrintStatus(client::Channel& daemon, std::ostream& out);

}  // namespace glyphd
