// The text that people keep beside a page: plain, PAGE XML, ALTO, hOCR, or a box file of whole lines.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace glyphd::reader {

// NAME.gt.txt, or else the first of the other kinds that is there.
std::optional<std::filesystem::path> FindTranscription(const std::filesystem::path& image);
// The name that a page of `file` would have as an image of its own, such as book-0001.pdf. `number` counts from 0.
std::filesystem::path NameOfPage(const std::filesystem::path& file, int number);

// A line for each of its lines, and a form feed between pages. Both throw Error (kInvalid).
std::string ReadTranscription(const std::filesystem::path& file);
std::string TextOfMarkup(std::string_view xml);

}  // namespace glyphd::reader
