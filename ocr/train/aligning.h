// The cheapest path through a line's lattice that spells a given text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ocr/recognise/spacing.h"
#include "ocr/train/centres.h"
#include "ocr/train/tokens.h"

namespace glyphd::reader {

// What the alignment goes by.
struct Guide {
  Centres centres;
  float unknown_distance = 0;  // What a shape costs that is like no centre of its label
};

// A candidate and its tokens. A token that was not found has no candidate; ink that the text lacks has no tokens.
struct Pairing {
  int candidate = -1;
  TextSpan tokens;
  std::string label;   // "-" without tokens: the hyphen of a word that the text has whole
  bool known = false;  // It is like a centre of its label
  float distance = 0;
};

struct Alignment {
  std::vector<Pairing> pairings;  // From the left, without specks
  TextSpan span;
};

// The ends of `rough` may move by a few tokens.
Alignment AlignLine(const Lattice& lattice, UsualGaps gaps, std::span<const Token> text, TextSpan rough,
                    const Guide& guide);

}  // namespace glyphd::reader
