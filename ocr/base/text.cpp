#include "ocr/base/text.h"

#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "ocr/base/refuse.h"
#include "proto/utf8.h"

namespace glyphd::reader {
namespace {

struct Conversion {
  std::string bytes;
  std::size_t consumed;  // Less than all of the input where that is malformed
};

Conversion Convert(std::string_view input, const char* from, const char* to) {
  std::string output(4 * input.size(), '\0');
  char* in = const_cast<char*>(input.data());  // iconv does not write through it
  char* out = output.data();
  std::size_t in_left = input.size();
  std::size_t out_left = output.size();
  iconv_t converter = iconv_open(to, from);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  output.resize(output.size() - out_left);
  return {std::move(output), input.size() - in_left};
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\uFEFF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace

std::string_view CheckedText(std::string_view text) {
  // A zero byte is valid UTF-8, but in a text file it means UTF-16.
  const std::size_t valid = std::min(Utf8PrefixLength(text), text.find('\0'));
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
  const Conversion converted = Convert(text, "UTF-8", "UTF-32LE");
  if (converted.consumed != text.size()) RefuseInput("byte {} of the text is not UTF-8", converted.consumed + 1);
  std::u32string characters(converted.bytes.size() / 4, U'\0');
  std::memcpy(characters.data(), converted.bytes.data(), converted.bytes.size());
  return characters;
}

std::string EncodeUtf8(std::u32string_view text) {
  Conversion converted = Convert({reinterpret_cast<const char*>(text.data()), 4 * text.size()}, "UTF-32LE", "UTF-8");
  if (converted.consumed != 4 * text.size()) {
    RefuseInput("U+{:X} is not a character", static_cast<unsigned>(text[converted.consumed / 4]));
  }
  return std::move(converted.bytes);
}

std::string ReadFileStart(const std::filesystem::path& path, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(count, '\0');
  if (file) file.read(bytes.data(), static_cast<std::streamsize>(count));
  if (!file && !file.eof()) RefuseInput("cannot be read: {}", std::generic_category().message(errno));
  bytes.resize(file.gcount());
  return bytes;
}

std::string ReadTextFile(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) RefuseInput("cannot be read: {}", error.message());
  if (size > kMaxTextFileBytes) RefuseInput("is larger than the limit of {} MiB: split it", kMaxTextFileBytes >> 20U);
  return ReadFileStart(path, size);
}

std::string LowerExtension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::optional<std::filesystem::path> FindBeside(std::filesystem::path path, std::string extension) {
  for (char& letter : extension) {  // .box, .Box, .BOx, .BOX
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    std::error_code ignored;
    if (std::filesystem::exists(path.replace_extension(extension), ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace glyphd::reader
