// The corrections that the proofreading page saves: images of lines, each with its text. docs/outputs.md has the
// format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ocr/page/checked_line.h"

namespace glyphd::reader {

struct Correction {
  std::string place;  // For messages
  std::string png;
  std::string text;
  std::string misread;                 // The text before it was corrected
  std::optional<CheckedLine> checked;  // Where the line stands, if the file says
};

// An .xml file is known by its first bytes, since a browser renames a second download. Throws Error.
bool HoldsCorrections(const std::filesystem::path& file);

// At least one. Throws Error.
std::vector<Correction> ReadCorrections(const std::filesystem::path& file);

}  // namespace glyphd::reader
