// The corrections that the proofreading page saves: images of lines, each with its text. docs/outputs.md has the
// format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace glyphd::reader {

struct Correction {
  std::string place;  // For messages
  std::string png;
  std::string text;
  std::string misread;  // The text before it was corrected
};

// An .xml file is known by its first bytes, since a browser renames a second download. Throws Error.
bool HoldsCorrections(const std::filesystem::path& file);

// At least one. Throws Error.
std::vector<Correction> ReadCorrections(const std::filesystem::path& file);

}  // namespace glyphd::reader
