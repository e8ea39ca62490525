// A page that has been read: its regions, lines, words and characters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/record.h"

namespace glyphd::reader {

// The label of ink that is not a letter, such as a blot or an ornament. What matches it prints nothing.
inline constexpr std::string_view kNotALetter = "<none>";

// The label of a character that matched no entry, or an unlabelled one.
inline constexpr std::string_view kUnread = "\uFFFD";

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

  bool operator==(const Box&) const = default;
  [[nodiscard]] int Width() const { return right - left; }
  [[nodiscard]] int Height() const { return bottom - top; }
  [[nodiscard]] double CentreX() const { return (left + right) / 2.0; }
  [[nodiscard]] double CentreY() const { return (top + bottom) / 2.0; }
  // Negative for a gap.
  [[nodiscard]] int OverlapX(const Box& other) const {
    return std::min(right, other.right) - std::max(left, other.left);
  }
  [[nodiscard]] int OverlapY(const Box& other) const {
    return std::min(bottom, other.bottom) - std::max(top, other.top);
  }
  [[nodiscard]] bool Holds(const Box& other) const { return Union(other) == *this; }
  [[nodiscard]] Box Grown(int x, int y) const { return {left - x, top - y, right + x, bottom + y}; }
  [[nodiscard]] Box Moved(int x, int y) const { return {left + x, top + y, right + x, bottom + y}; }
  [[nodiscard]] Box Transposed() const { return {top, left, bottom, right}; }
  [[nodiscard]] Box Union(const Box& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
};

// A small grey image: a byte a pixel, row by row from the top left; 0 is black.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;
  int shrunk = 1;  // A pixel stands for this many of the original's, each way
};

// Something about a page that its user should know.
struct Notice {
  enum class Kind : std::uint8_t {
    kFile,           // It is damaged, or not all of it could be drawn
    kInk,            // It is faint, pale or specked
    kLayout,         // Lines or columns may be wrong
    kTurned,         // The page was turned, or may need to be
    kLeftOut,        // Ink that may be text gave no characters
    kPoorReading,    // Many characters are likely to be wrong
    kTranscription,  // It, or the box file, does not fit the page
  };

  Kind kind = Kind::kFile;
  std::string text;        // It names neither the file, the page nor the box
  std::optional<Box> box;  // Where, if not everywhere
  int page = 0;            // These two are the page's `number` and `name`
  std::string page_name;

  [[nodiscard]] std::string Message() const;
};

// Ink that gave no glyph.
struct SetAside {
  std::size_t specks = 0;
  std::size_t rules = 0;
  std::size_t margins = 0;   // Black borders and gutters
  std::size_t oversize = 0;  // Far larger than the text: pictures, ornaments, large initials

  SetAside& operator+=(const SetAside& other) {
    specks += other.specks;
    rules += other.rules;
    margins += other.margins;
    oversize += other.oversize;
    return *this;
  }
};

struct Match {
  std::uint32_t id = kNoMatch;
  std::string label{kUnread};
  std::uint16_t score = kLoosestBound;
};

// A confidence is the chance, from 0 to 1, that a character is right. That of a word is the chance that all of it is;
// that of a line or page is the mean of its characters'.
struct Character : Match {  // A ligature is one character, with a label of several letters
  Box box;
  std::vector<Match> rivals;  // Under other labels, the closest first. One may be closer, but spell worse
  float confidence = 0;
  Record record;
  std::string expected;  // The label of its box, if the page was cut at boxes
  Picture crop;          // If it was asked for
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
  bool starts_paragraph = false;
  bool typed = false;  // Its text is that of a correction or transcription
  std::string id;      // These two are empty, here and in a region, unless the layout was given
  std::vector<Point> outline;

  [[nodiscard]] std::string Text() const;
};

enum class RegionType : std::uint8_t { kBody, kHeading, kRunningHead, kPageNumber, kMarginalNote, kFootnote, kTable };

// A column, or a block such as a heading.
struct Region {
  Box box;
  std::vector<Line> lines;
  RegionType type = RegionType::kBody;
  std::string id;
  std::vector<Point> outline;
};

// How far a reading is from the page's transcription, in characters.
struct ErrorCount {
  std::size_t errors = 0;
  std::size_t length = 0;   // Of the transcription
  std::size_t extra = 0;    // Of the errors: those in lines that were read, but are not in the transcription,
  std::size_t missing = 0;  // and those in lines of the transcription that were not read
};

enum class Cuts : std::uint8_t { kMatching, kPlain, kBoxes };

struct Page {
  std::string source;  // The file's path, or Input::name
  int number = 0;      // In that file, from 0
  int pages_in_file = 1;
  std::string name;  // For people, who count from 1: "book.pdf: page 3 of 9"
  int width = 0;
  int height = 0;
  double resolution = 0;  // Pixels an inch; 0 where the file does not say
  int quarter_turns = 0;  // Clockwise, that make its text upright
  Cuts cuts = Cuts::kMatching;
  std::vector<Region> regions;  // In reading order
  float confidence = 0;
  std::optional<ErrorCount> checked;  // Where the page has a transcription
  SetAside set_aside;
  std::vector<Notice> warnings;
  std::string error;  // If not empty: why the page or file gave nothing. It starts with `name`

  // A line of text for each line. One that is joined to the next takes that line's first word.
  [[nodiscard]] std::string Text() const;
};

// What one page taught. The fields that a Page has too mean the same.
struct LearntPage {
  std::string source;
  int number = 0;
  std::size_t characters = 0;  // In its transcription, less white space; none for a page with boxes
  std::size_t aligned = 0;     // Those that were found on the page
  std::size_t added = 0;       // Entries,
  std::size_t labelled = 0;
  std::uint32_t first_id = 0;  // whose ids run on from this
  std::size_t removed = 0;     // Entries that the page had given before, or that it showed to be wrong
  SetAside set_aside;
  std::vector<Notice> warnings;
  std::string error;
};

// What comes before a glyph in plain text. A page's first glyph starts a line.
enum class Break : std::uint8_t { kNone, kWord, kLine };

}  // namespace glyphd::reader
