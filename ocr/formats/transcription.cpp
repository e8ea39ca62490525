#include "ocr/formats/transcription.h"

#include <algorithm>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/base/unicode.h"
#include "ocr/formats/box_file.h"
#include "ocr/formats/markup.h"

namespace glyphd::reader {
namespace {

constexpr std::string_view kSoftHyphen = "\u00AD";

// Plain text marks italics as _these words_. Any other underscore is printed, as in a_name and ____.
std::u32string WithoutItalicMarks(std::u32string text) {
  const auto kind = [&](std::size_t at) { return at < text.size() ? KindOf(text[at]) : CharacterKind::kSpace; };
  const auto in_word = [&](std::size_t at) {
    return kind(at) > CharacterKind::kSpace && kind(at) <= CharacterKind::kMark;
  };
  std::size_t opening = std::u32string::npos;
  for (std::size_t at = 0; (at = text.find(U'_', at)) != std::u32string::npos; ++at) {
    if (const std::size_t end = std::min(text.find_first_not_of(U'_', at), text.size()); end > at + 1) {
      at = end - 1;
    } else if (opening != std::u32string::npos && kind(at - 1) != CharacterKind::kSpace && !in_word(at + 1)) {
      text[opening] = text[at] = 0;
      opening = std::u32string::npos;
    } else if (!in_word(at - 1) && kind(at + 1) != CharacterKind::kSpace) {
      opening = at;
    }
  }
  std::erase(text, 0);
  return text;
}

// A soft hyphen prints only at the end of a line.
std::string PageAsPrinted(std::string_view page) {
  if (page.size() > kMostPageTextBytes) {
    RefuseInput("is past the limit of {} bytes for one page: part its pages with form feeds", kMostPageTextBytes);
  }
  std::string printed;
  for (const std::string_view line : TextLines(page)) {
    printed += line;
    if (const std::string_view words = TrimBlanks(line); words.ends_with(kSoftHyphen)) {
      const std::size_t at = printed.rfind(kSoftHyphen);
      printed.replace(at, std::string::npos, at > 0 && printed[at - 1] == '-' ? "" : "-");
    }
    printed += '\n';
  }
  if (!page.empty() && page.back() != '\n' && page.back() != '\r') printed.pop_back();
  return EncodeUtf8(WithoutItalicMarks(Composed(printed)));
}

}  // namespace

std::string TextAsPrinted(std::string_view text) {
  text = CheckedText(text);
  std::string printed;
  for (std::size_t end = 0; (end = text.find('\f')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    printed += (end == 0 ? "" : PageAsPrinted(text.substr(0, end))) + '\f';
  }
  return printed + PageAsPrinted(text);
}

std::string ReadTranscription(const std::filesystem::path& file) {
  const std::string extension = LowerExtension(file);
  if (extension == ".txt") return TextAsPrinted(ReadFile(file, kMostTranscriptionBytes));
  if (extension == ".box") return TextAsPrinted(TextOfLineBoxes(ReadTextFile(file)).value_or(""));
  std::string text;
  int next = 0;
  for (const MarkupPage& page : ReadMarkup(file)) {
    text.append(page.number - next, '\f').append(page.text) += '\f';
    next = page.number + 1;
  }
  return TextAsPrinted(text);
}

}  // namespace glyphd::reader
