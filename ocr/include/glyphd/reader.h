// Reads books: learns a typeface from pages and their transcriptions, and turns other pages into text.
//
//   glyphd::Matcher matcher;
//   const auto library = glyphd::reader::LibraryOf(matcher);
//   glyphd::reader::Learn(*library, {{.file = "001.tif"}});  // with 001.gt.txt beside it
//   glyphd::reader::Read(*library, {{.file = "002.tif"}}, [](auto page) { std::cout << page.Text(); });
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/encoder.h"
#include "glyphd/error.h"
#include "glyphd/page.h"
#include "glyphd/reader_library.h"

namespace glyphd {
class Matcher;
namespace client {
class Channel;
}
}  // namespace glyphd

namespace glyphd::reader {

// What one page taught.
struct LearntPage {
  std::string source;
  int number = 0;
  std::size_t characters = 0;  // In its transcription, less white space
  std::size_t aligned = 0;     // Those that were found on the page
  std::size_t added = 0;       // Entries,
  std::uint32_t first_id = 0;  // whose ids run on from this
  std::size_t removed = 0;     // Entries that an earlier transcription of this page had given
  std::vector<std::string> warnings;
  std::string error;  // If not empty: why the page taught nothing
};

// Both borrow their argument. Link glyphd::reader_engine for the first, and glyphd::reader_client for the second.
std::unique_ptr<Library> LibraryOf(Matcher& matcher);
// With a fingerprint, questions throw Error (kChanged) once the library has another.
std::unique_ptr<Library> LibraryOf(client::Channel& channel, std::string name, std::string fingerprint = {});

// A file of one or more pages, or else the pixels of one page, which are borrowed for the call.
struct Input {
  std::filesystem::path file;
  GlyphImage pixels;
  std::string name;                 // For messages about `pixels`
  std::optional<std::string> text;  // UTF-8, with a form feed between pages. Default: the transcription beside `file`
};

struct Options {
  unsigned threads = 0;  // 0: one for each core
  // Called often, on the caller's thread, with the share that is done. To cancel, throw from it.
  std::function<void(double)> progress;
};

// Hands over each page in order, on the caller's thread. Memory does not grow with the number of pages.
// Throws Error for what the library refuses, or if it has no labels; a bad file is a Page with an error.
void Read(Library& library, const std::vector<Input>& inputs, const std::function<void(Page)>& take,
          const Options& options = {});

// Aligns each page with its transcription, and adds its letters, spacing and spelling to the library, in place of what
// the same page taught before. Throws Error for what the library refuses; a bad page has an error.
std::vector<LearntPage> Learn(Library& library, const std::vector<Input>& inputs, const Options& options = {});

}  // namespace glyphd::reader
