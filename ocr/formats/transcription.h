// The text that people keep beside a page: plain, PAGE XML, ALTO, hOCR, or a box file of whole lines.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace glyphd::reader {

inline constexpr std::size_t kMostPageTextBytes = 200'000;

// One page's part of a transcription.
struct PageText {
  std::string file;  // For messages
  std::string text;
  int first_line = 1;       // Of the file
  std::string error;        // If not empty: why the file gave no text
  bool shared = false;      // It is the text of all the input's pages, with no form feed between them
  std::string misread;      // Of a line that was proofread: its text before that
  bool own = false;         // It is a reading of ours that nobody has edited
  bool by_machine = false;  // It is another program's reading, which nobody is asked to correct
};

// The text as its page shows it, in NFC: without the marks of italics, and with a hyphen for a soft one that ends a
// line. Throws Error (kInvalid) for what is not UTF-8, or is past the limits.
std::string TextAsPrinted(std::string_view text);

// A line for each of its lines, and a form feed between pages, as printed. Throws Error (kInvalid), without its name.
std::string ReadTranscription(const std::filesystem::path& file);

}  // namespace glyphd::reader
