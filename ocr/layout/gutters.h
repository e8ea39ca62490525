// The upright strips of paper along which many lines begin or end: margins, and what parts columns, notes and cells.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "ocr/layout/layout.h"

namespace glyphd::reader {

// The box where it would be if the lines were level. All boxes here are so.
Box Levelled(const Box& box, double slope);

// With the punctuation that follows it.
struct LetterInRow {
  Box box;
  bool in_word = false;
  int before = 0;  // The gaps to its neighbours
  int after = 0;
  double space = 0;  // The one before that, in its line, or else the usual one
};

// In text sizes. Letters that are closer in level stand in one line, and lines that are closer follow one another.
inline constexpr double kLineStep = 1.3;
inline constexpr double kLongestStep = 4;

// The text on one side of a gutter. Lengths are in pixels from that.
struct Side {
  double near = 0;   // Most lines begin here,
  double width = 0;  // and go on for so long before they meet another gutter
  double far = 0;    // The longest gets so far,
  double end = 0;    // and the last of the text
  int letters = 0;   // In words
  int lines = 0;
  int blocks = 0;  // Of lines that follow one another
  bool justified = false;
};

struct Gutter {
  struct Band {
    double middle;
    float points;
  };

  std::vector<Band> bands;  // From `top` to `bottom`
  double top = 0;
  double bottom = 0;

  // How far `x` lies to its right. Beyond its ends it goes straight on.
  [[nodiscard]] double Offset(double x, double level) const {
    return x - bands[std::min(BandAt(level), bands.size() - 1)].middle;
  }
  [[nodiscard]] float PointsBetween(double from, double to) const;
  // The left and the right. `letters` run from the top.
  [[nodiscard]] std::array<Side, 2> Sides(std::span<const LetterInRow> letters, double text_size) const;

 private:
  [[nodiscard]] std::size_t BandAt(double level) const;
};

inline constexpr float kCrossingCost = 4;  // Of a word that runs across a gutter

class GutterFinder {
 public:
  // `pieces` run from the left.
  GutterFinder(std::span<const Piece> pieces, std::span<const Box> rules, double slope, double text_size);

  // The best that has not been given yet. A line gives it from 1 to 4 points, by the width of its gap.
  Gutter Next();

  [[nodiscard]] std::span<const LetterInRow> Letters() const { return letters_; }  // From the top
  [[nodiscard]] double UsualSpace() const { return space_; }
  // What a gutter at `x` gains by the letter. Negative if its line goes on there.
  [[nodiscard]] float PointsAt(const LetterInRow& letter, double x) const;

 private:
  void FindLetters(std::span<const Piece> pieces, double slope);
  void Score(double level, double left, double right, const auto& points_at);

  double size_;
  double space_ = 0;  // The usual one
  std::vector<LetterInRow> letters_;
  Box extent_;
  double band_ = 0;  // The height and the width of a cell of `points_`
  double step_ = 0;
  std::vector<std::vector<float>> points_;
};

}  // namespace glyphd::reader
