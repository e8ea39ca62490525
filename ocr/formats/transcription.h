// The text that people keep beside a page: plain, PAGE XML, ALTO, hOCR, or a box file of whole lines.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace glyphd::reader {

// One page's part of a transcription.
struct PageText {
  std::string file;  // For messages
  std::string text;
  int first_line = 1;   // Of the file
  std::string error;    // If not empty: why the file gave no text
  bool shared = false;  // It is the text of all the input's pages, with no form feed between them
  std::string misread;  // Of a line that was proofread: its text before that
  bool own = false;     // It is a reading of ours that nobody has edited
};

// NAME.gt.txt, or else the first of the other kinds that is there.
std::optional<std::filesystem::path> FindTranscription(const std::filesystem::path& image);
// The name that a page of `file` would have as an image of its own, such as book-0001.pdf. `number` counts from 0.
std::filesystem::path NameOfPage(const std::filesystem::path& file, int number);

// A line for each of its lines, and a form feed between pages. Both throw Error (kInvalid).
std::string ReadTranscription(const std::filesystem::path& file);
std::string TextOfMarkup(std::string_view xml);

}  // namespace glyphd::reader
