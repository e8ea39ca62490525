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
#include "glyphd/record.h"

namespace glyphd {
class Matcher;
namespace client {
class Channel;
}
}  // namespace glyphd

namespace glyphd::reader {

// The label of ink that is not a letter, such as a blot or an ornament. What matches it prints nothing.
inline constexpr std::string_view kNotALetter = "<none>";

// Positions are in pixels from the top left of the image, as a viewer shows it.
struct Point {
  int x = 0;
  int y = 0;
};

struct Box {
  int left = 0;
  int top = 0;
  int right = 0;  // Right and bottom lie just outside
  int bottom = 0;
};

struct Match {
  std::uint32_t id = kNoMatch;
  std::string label;
  std::uint16_t score = kLoosestBound;
};

// A confidence is the chance, from 0 to 1, that a character is right. That of a word is the chance that all of it is;
// that of a line or page is the mean of its characters'.
struct Character : Match {  // A ligature is one character, with a label of several letters
  Box box;
  std::vector<Match> rivals;  // Under other labels, the closest first. One may be closer, but spell worse
  float confidence = 0;
  Record record;
};

struct Word {
  Box box;
  std::vector<Character> characters;  // Never empty, like `words` and `lines` below
  float confidence = 0;

  [[nodiscard]] std::string Text() const;
};

// What becomes of a line's end in the page's text. Only a library whose transcriptions have words whole joins lines.
enum class LineEnd : std::uint8_t { kBreak, kJoin, kJoinWithoutHyphen };

struct Line {
  Box box;
  std::vector<Point> baseline;  // From the left; at least two
  float text_size = 0;          // The height of its short letters
  std::vector<Word> words;
  float confidence = 0;
  LineEnd end = LineEnd::kBreak;

  [[nodiscard]] std::string Text() const;
};

// A column, or a block such as a heading.
struct Region {
  Box box;
  std::vector<Line> lines;
};

// How far a reading is from the page's transcription, in characters.
struct ErrorCount {
  std::size_t errors = 0;
  std::size_t length = 0;  // Of the transcription
};

struct Page {
  std::string source;  // The file's path, or Input::name
  int number = 0;      // In that file, from 0
  int width = 0;
  int height = 0;
  double resolution = 0;        // Pixels an inch; 0 where the file does not say
  int quarter_turns = 0;        // Clockwise, that make its text upright
  std::vector<Region> regions;  // In reading order
  float confidence = 0;
  std::optional<ErrorCount> checked;  // Where the page has a transcription
  std::vector<std::string> warnings;  // Whole messages, which name the page
  std::string error;                  // If not empty: why the page or file gave nothing

  // A line of text for each line. One that is joined to the next takes that line's first word.
  [[nodiscard]] std::string Text() const;
};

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

// The matcher that the reader works with. Top is called from several threads at once. Every member may throw Error.
class Library {
 public:
  struct Entry {
    std::uint32_t id;
    Record record;
    std::string label;
  };
  using Notes = std::map<std::string, std::string>;

  virtual ~Library() = default;

  // k results for each record: the best of each label, up to `margin` above the best of all, padded with no-match.
  virtual std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin) = 0;
  // All that have a label.
  virtual std::vector<Entry> Entries() = 0;
  // Gives the first new id.
  virtual std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels) = 0;
  virtual void Remove(std::span<const std::uint32_t> ids) = 0;
  virtual Notes ReadNotes(std::string_view prefix) = 0;
  // An empty note is deleted.
  virtual void WriteNotes(const Notes& notes) = 0;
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
