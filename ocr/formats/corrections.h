// The corrections that the proofreading page saves: images of lines, each with its text. docs/outputs.md has the
// format.
#pragma once

#include <filesystem>
#include <memory>

#include "ocr/inputs.h"

namespace glyphd::reader {

// An .xml file is known by its first bytes, since a browser renames a second download. Throws Error.
bool HoldsCorrections(const std::filesystem::path& file);

// Gives `work` each line as a page with a transcription. Throws Error.
std::unique_ptr<Source> OpenCorrections(const std::filesystem::path& file, const ReadOptions& options, PageWork work);

}  // namespace glyphd::reader
