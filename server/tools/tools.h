// `glyphd devices` and `glyphd tune`.
#pragma once

#include <filesystem>

namespace glyphd {

// Takes main's arguments, of which argv[1] is "devices" or "tune", and returns the exit status.
int RunTool(int argc, char** argv, const std::filesystem::path& default_data_dir);

// Where a daemon with this data directory looks for what `glyphd tune` found.
inline std::filesystem::path TuningFile(const std::filesystem::path& data_dir) { return data_dir / "tuning.toml"; }

}  // namespace glyphd
