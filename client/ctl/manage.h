// The glyphctl commands that look at or change a library as a whole. Each prints its result, or throws.
#pragma once

#include <string>
#include <vector>

#include "glyphd/client.h"

namespace glyphd::ctl {

enum class Detail { kOverview, kModel, kFingerprint, kLabels };

// False if a library could not be described.
bool List(client::Channel& channel);
void Describe(client::Channel& channel, const std::string& library, Detail detail);
void Remove(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments);
void Remodel(client::Channel& channel, const std::string& library, const std::string& model_file);
void Drop(client::Channel& channel, const std::string& library);
void Dump(client::Client& client, const std::string& library, const std::string& file);
void Restore(client::Client& client, const std::string& library, const std::string& file, bool replace);

}  // namespace glyphd::ctl
