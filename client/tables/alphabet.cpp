// Gathers the data of the alphabet; html/alphabet.js shows it.
#include "client/tables/alphabet.h"

#include <ostream>

#include "embedded/kAlphabetBody.h"
#include "embedded/kAlphabetScript.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/html_file.h"

namespace glyphd::ctl {

void WriteAlphabet(std::ostream& out, const std::string& library, std::span<const reader::Library::Entry> entries) {
  std::string text;
  Put(text, R"({"library":)", JsonString(library), R"(,"entries":)");
  PutList(text, entries, [&](const reader::Library::Entry& entry) {
    Put(text, "\n[", entry.id, ',', JsonString(entry.label), ',', reader::PackRecord(entry.record), ']');
  });
  reader::BeginHtml(out, embedded::kAlphabetBody);
  out << text << '}';
  reader::EndHtml(out, embedded::kAlphabetScript);
}

}  // namespace glyphd::ctl
