#include "client/reader/notes.h"

#include <iomanip>
#include <sstream>

#include "client/read/refuse.h"

namespace glyphd::reader {
namespace {

constexpr int kNoteVersion = 1;

}  // namespace

std::string FormatNote(const PageNote& note) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << kNoteVersion << ' ' << note.first_id << ' ' << note.entries << '\n' << std::quoted(note.text) << '\n';
  for (const GapCount& gap : note.gaps) {
    out << std::quoted(gap.before) << ' ' << std::quoted(gap.after) << ' ' << gap.space << ' ' << gap.count << ' '
        << gap.sum << '\n';
  }
  return std::move(out).str();
}

PageNote ParseNote(std::string_view name, std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  in.imbue(std::locale::classic());
  int version = 0;
  if (in >> version && version > kNoteVersion)
    RefuseInput("the library's note {} is from a later release of glyphd", name);
  PageNote note;
  in >> note.first_id >> note.entries >> std::quoted(note.text);
  while (in && !(in >> std::ws).eof()) {
    GapCount& gap = note.gaps.emplace_back();
    in >> std::quoted(gap.before) >> std::quoted(gap.after) >> gap.space >> gap.count >> gap.sum;
    if (gap.count < 1) in.setstate(std::ios::failbit);
  }
  if (in.fail())
    RefuseInput("the library's note {} is damaged: delete it with ANNOTATE, and import its page again", name);
  return note;
}

}  // namespace glyphd::reader
