// Aligns some pages with their transcriptions: in turns, the letters give their shapes and the shapes find the letters.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ocr/train/aligning.h"

namespace glyphd::reader {

struct AlignedLine {
  Alignment alignment;
  bool trusted = false;    // This is the line's text
  std::vector<bool> sure;  // For each pairing: fit to learn from
};

struct AlignedPage {
  Layout layout;
  std::vector<Token> text;
  std::vector<Lattice> lattices;  // These two have an element for each line
  std::vector<AlignedLine> lines;
  float distance = 0;            // Of its ink from the known shapes, whatever the text says
  bool unlike_the_rest = false;  // Its type is not that of the pages that aligned, as on a title page
  bool proofread = false;        // It is a line that somebody corrected
};

struct FoundShapes {
  Centres centres;
  float usual_distance = 0;  // Of a letter from its centre
};

struct AlignOptions {
  unsigned threads = 0;
  std::function<void(double)> progress;  // May be empty
};

// Fills in the pages' lines. `known` is what earlier pages gave, if anything.
FoundShapes AlignPages(std::span<AlignedPage> pages, const Centres& known, const AlignOptions& options);

// The page's sure characters. A few letters that touch also count as one, if `centres` has such a ligature.
LabelSamples SureSamples(const AlignedPage& page, const Centres& centres);

}  // namespace glyphd::reader
