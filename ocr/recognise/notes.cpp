#include "ocr/recognise/notes.h"

#include <iomanip>
#include <sstream>

#include "ocr/base/refuse.h"

namespace glyphd::reader {
namespace {

constexpr int kNoteVersion = 2;

std::uint8_t ReadByte(std::istream& in) {
  unsigned number = 0;
  if (in >> number && number > 255) in.setstate(std::ios::failbit);
  return static_cast<std::uint8_t>(number);
}

}  // namespace

std::string FormatNote(const PageNote& note) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << kNoteVersion << ' ' << note.first_id << ' ' << note.entries << ' ' << note.words_joined << ' '
      << note.words_broken << '\n'
      << std::quoted(note.text) << '\n';
  for (const GapCount& gap : note.gaps) {
    out << "gap " << std::quoted(gap.before) << ' ' << std::quoted(gap.after) << ' ' << gap.count << ' ' << gap.sum
        << '\n';
  }
  for (const AccentShape& shape : note.accents) {
    out << "accent " << std::quoted(shape.accents);
    for (const int byte : shape.record.cells) out << ' ' << byte;
    for (const int byte : shape.record.metrics) out << ' ' << byte;
    out << ' ' << int{shape.record.known} << '\n';
  }
  for (const auto& [page, box, text] : note.checked) {
    out << "line " << page << ' ' << box.left << ' ' << box.top << ' ' << box.right << ' ' << box.bottom << ' '
        << std::quoted(text) << '\n';
  }
  return std::move(out).str();
}

std::optional<PageNote> ParseSoundNote(std::string_view name, std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  in.imbue(std::locale::classic());
  int version = 0;
  if (in >> version && version > kNoteVersion)
    RefuseInput("the library's note {} is from a later release of glyphd", name);
  PageNote note;
  in >> note.first_id >> note.entries >> note.words_joined >> note.words_broken >> std::quoted(note.text);
  for (std::string kind; in && !(in >> std::ws).eof() && in >> kind;) {
    if (kind == "gap") {
      GapCount& gap = note.gaps.emplace_back();
      in >> std::quoted(gap.before) >> std::quoted(gap.after) >> gap.count >> gap.sum;
      if (gap.count < 1) in.setstate(std::ios::failbit);
    } else if (kind == "accent") {
      AccentShape& shape = note.accents.emplace_back();
      in >> std::quoted(shape.accents);
      for (std::uint8_t& byte : shape.record.cells) byte = ReadByte(in);
      for (std::uint8_t& byte : shape.record.metrics) byte = ReadByte(in);
      shape.record.known = ReadByte(in);
    } else if (kind == "line") {
      auto& [page, box, text] = note.checked.emplace_back();
      in >> page >> box.left >> box.top >> box.right >> box.bottom >> std::quoted(text);
      if (!note.checked.back().HasBox()) in.setstate(std::ios::failbit);
    } else {
      in.setstate(std::ios::failbit);
    }
  }
  return in.fail() ? std::nullopt : std::optional(std::move(note));
}

PageNote ParseNote(std::string_view name, std::string_view bytes) {
  std::optional<PageNote> note = ParseSoundNote(name, bytes);
  if (!note)
    RefuseInput("the library's note {} is damaged: remove it with `glyphctl prune`, and import its page again", name);
  return std::move(*note);
}

}  // namespace glyphd::reader
