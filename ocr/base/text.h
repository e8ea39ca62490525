// Text files as people save them: UTF-8, with or without a byte-order mark, and any line ends.
#pragma once

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

namespace glyphd {

inline constexpr std::size_t kMaxTextFileBytes = 256 << 20;

// Where a file's bytes become text, unless it is XML, which names its own encoding.
// Without a byte-order mark. Throws Error (kInvalid), with the line's number, unless it is UTF-8.
// A zero byte is taken for a sign of UTF-16, unless the text is `for_labels`, which may hold any character.
std::string_view CheckedText(std::string_view text, bool for_labels = false);

// The lines of a text, without their ends. They are found as they are asked for, and take no memory.
class TextLines {
 public:
  class Iterator {
   public:
    explicit Iterator(std::string_view text) : rest_(text) { Measure(); }

    std::string_view operator*() const;
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

   private:
    void Measure();

    std::string_view rest_;
    std::size_t length_ = 0;
  };

  explicit TextLines(std::string_view text) : text_(text) {}

  [[nodiscard]] Iterator begin() const { return Iterator(text_); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  std::string_view text_;
};

// Throws as CheckedText does.
inline TextLines SplitTextLines(std::string_view text) { return TextLines(CheckedText(text)); }

// Without spaces and tabs at either end.
std::string_view TrimBlanks(std::string_view text);

// Throws Error (kInvalid) if a library would refuse it for its length.
std::string CheckedLabel(std::string_view label, std::size_t line_number);

// Both throw Error (kInvalid) for what is not Unicode.
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view text);

// Up to `count` bytes from the start of a file. Throws Error (kInvalid) with the system's reason.
std::string ReadFileStart(const std::filesystem::path& path, std::size_t count);
// Throws as above, and past `most_bytes`.
std::string ReadFile(const std::filesystem::path& path, std::size_t most_bytes);
// For a parser that calls CheckedText.
inline std::string ReadTextFile(const std::filesystem::path& path) { return ReadFile(path, kMaxTextFileBytes); }

// In any locale.
std::string LowerAscii(std::string text);
// With its dot, in lower case.
inline std::string LowerExtension(const std::filesystem::path& path) { return LowerAscii(path.extension()); }
// The file of the same stem as `path` whose extension is `extension` in lower case, upper case or with a capital.
std::optional<std::filesystem::path> FindBeside(std::filesystem::path path, std::string extension);

}  // namespace glyphd
