// `glyphctl status`: the essentials of a running daemon.
#pragma once

#include <iosfwd>

#include "glyphd/client.h"

namespace glyphd {

// Throws Error.
void PrintStatus(client::Channel& daemon, std::ostream& out);

// For a list of libraries, which must not wait for one that is still loading: that gives Error (kBusy).
client::Command<client::Description> DescribeAtOnce(const std::string& library);

}  // namespace glyphd
