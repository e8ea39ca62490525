// What `glyphd tune` does once its command line is read.
#pragma once

#include <filesystem>
#include <string>

namespace glyphd {

struct TuneArguments {
  std::string device;
  std::string variant;  // Empty for the one that the daemon would pick
  std::filesystem::path tuning_file;
  std::filesystem::path model;     // Empty for the default model, and one of each other kind
  std::filesystem::path library;   // Empty for made-up records
  std::filesystem::path requests;  // Likewise
  unsigned seconds = 120;          // For each variant
};

// Prints a row per variant to standard output, and each trial to standard error. Throws Error.
void Tune(const TuneArguments& arguments);

}  // namespace glyphd
