// glyphctl relabel.
#pragma once

#include <string>
#include <vector>

#include "glyphd/client.h"

namespace glyphd::ctl {

// `arguments` are ids and labels in turn, or one CSV file. More than one command can hold are checked as a whole, and
// then sent in parts.
void Relabel(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments);

}  // namespace glyphd::ctl
