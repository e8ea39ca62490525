#include "ocr/base/text.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <boost/nowide/utf/convert.hpp>

#include "ocr/base/refuse.h"
#include "proto/utf8.h"

namespace glyphd {
namespace {

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\uFEFF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace

std::string_view CheckedText(std::string_view text, bool for_labels) {
  const std::size_t valid = std::min(Utf8PrefixLength(text), text.substr(0, for_labels ? 2 : text.size()).find('\0'));
  if (valid == text.size()) return WithoutByteOrderMark(text);
  std::size_t number = 0;
  for ([[maybe_unused]] const std::string_view line : TextLines(text.substr(0, valid + 1))) ++number;
  RefuseInput("line {}: this is not UTF-8 text: save the file as UTF-8", number);
}

// Files that were put end to end have a mark on a later line too.
std::string_view TextLines::Iterator::operator*() const { return WithoutByteOrderMark(rest_.substr(0, length_)); }

TextLines::Iterator& TextLines::Iterator::operator++() {
  rest_.remove_prefix(length_);
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  Measure();
  return *this;
}

void TextLines::Iterator::Measure() {
  length_ = std::ranges::find_if(rest_, [](char letter) { return letter == '\r' || letter == '\n'; }) - rest_.begin();
}

std::string_view TrimBlanks(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::string CheckedLabel(std::string_view label, std::size_t line_number) {
  if (label.size() > 255) RefuseInput("line {}: a label has at most 255 bytes, not {}", line_number, label.size());
  return std::string(label);
}

std::u32string DecodeUtf8(std::string_view text) {
  if (!IsUtf8(text)) RefuseInput("byte {} of the text is not UTF-8", Utf8PrefixLength(text) + 1);
  return boost::nowide::utf::convert_string<char32_t>(text.data(), text.data() + text.size());
}

std::string EncodeUtf8(std::u32string_view text) {
  const auto* bad = std::ranges::find_if_not(text, boost::nowide::utf::is_valid_codepoint);
  if (bad != text.end()) RefuseInput("U+{:X} is not a character", static_cast<unsigned>(*bad));
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string ReadFileStart(const std::filesystem::path& path, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(count, '\0');
  if (file) file.read(bytes.data(), static_cast<std::streamsize>(count));
  if (!file && !file.eof()) RefuseInput("cannot be read: {}", std::generic_category().message(errno));
  bytes.resize(file.gcount());
  return bytes;
}

std::string ReadFile(const std::filesystem::path& path, std::size_t most_bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) RefuseInput("cannot be read: {}", error.message());
  if (size > most_bytes) RefuseInput("is larger than the limit of {} MiB: split it", most_bytes >> 20U);
  return ReadFileStart(path, size);
}

std::string LowerAscii(std::string text) {
  for (char& letter : text) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return text;
}

std::optional<std::filesystem::path> FindBeside(std::filesystem::path path, std::string extension) {
  for (char& letter : extension) {  // .box, .Box, .BOx, .BOX
    letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    std::error_code ignored;
    if (std::filesystem::exists(path.replace_extension(extension), ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace glyphd
