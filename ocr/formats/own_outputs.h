// Knows the pictures and PDFs that we wrote, which may lie among the pages that they were made from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace glyphd::reader {

inline constexpr const char* kPictureMark = "A page as glyphd read it";

// Whether it is a PNG with that mark as its comment.
bool IsOurPicture(const std::filesystem::path& file);

// The files of a folder, without our pictures of the others' pages. Any other output of ours may or may not repeat the
// rest, so that throws UsageError, unless all are ours.
std::vector<std::string> WithoutOurOutputs(std::vector<std::string> files);

}  // namespace glyphd::reader
