// The lines of text on the two sides of what may be a gutter, and what they say of it.
#pragma once

#include <span>
#include <vector>

#include "ocr/layout/components.h"

namespace glyphd::reader {

// As much of a line as lies near the gutter, on one side.
struct LinePart {
  Box box;
  int height = 0;  // Of its short letters
  int space = 0;   // Between its words; 0 if it has only one
};

// From the top.
std::vector<LinePart> LinePartsOf(std::vector<Box> letters, double text_size);

class GutterLines {
 public:
  // `rules` are those that run down the gutter.
  GutterLines(std::span<const LinePart> left, std::span<const LinePart> right, std::span<const Box> rules,
              double text_size);

  // Headings and notes that span the columns, and only happen to have a space at the gutter. From the top.
  [[nodiscard]] std::vector<Box> Crossings() const;

  // A point for each line that begins where the right column does, another if the gap before it is unlike the line's
  // own spaces, and a third if that is very wide.
  [[nodiscard]] int Evidence() const;

 private:
  struct Meeting {
    LinePart left;  // Without a height, if nothing is level with the right part
    LinePart right;
    bool ruled;

    [[nodiscard]] int Gap() const { return left.height == 0 ? 1 << 20 : right.box.left - left.box.right; }
    [[nodiscard]] double GapInSpaces() const;
  };

  [[nodiscard]] bool IsAligned(const Meeting& meeting) const;

  std::vector<Meeting> meetings_;
  double size_;
  int usual_start_ = 0;
  int usual_gap_ = 0;
};

}  // namespace glyphd::reader
