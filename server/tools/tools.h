// `glyphd devices` and `glyphd tune`.
#pragma once

#include <filesystem>

namespace glyphd {

// Takes main's arguments, of which argv[1] is "devices" or "tune", and returns the exit status.
int RunTool(int argc, char** argv, const std::filesystem::path& default_data_dir);

}  // namespace glyphd
