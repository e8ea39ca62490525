// The file in which `glyphd tune` keeps the best settings that it found. A winner holds only for the device, the
// driver and the kernel source that it was measured with.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/opencl/opencl.h"

namespace glyphd {

// By variant; none where there is no file. Throws Error (kStorage) for a file that is damaged or of a later format.
std::map<std::string, Tuning> LoadWinners(const std::filesystem::path& file, const DeviceInfo& device);

// Keeps the file's other winners, and replaces the file in one step. Throws Error (kStorage).
void SaveWinner(const std::filesystem::path& file, const DeviceInfo& device, const std::string& variant,
                const Tuning& tuning);

}  // namespace glyphd
