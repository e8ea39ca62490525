// Says what each component of a page is. Nothing is erased, and what may be text is left for matching to judge.
#pragma once

#include <cstdint>
#include <vector>

#include "ocr/layout/words.h"

namespace glyphd::reader {

enum class InkLabel : std::uint8_t {
  kText,
  kMarkInRow,  // One of a row of like marks, such as leaders or asterisks, which may be a line by itself
  kSpeck,
  kRule,
  kMargin,  // A black border or gutter, or the edge of the leaf
  kPicture,
};

struct InkLabels {
  std::vector<InkLabel> of;  // For each component
  double text_size = 0;
  std::vector<bool> loose;  // For each component: it lies far from any word
  std::vector<Box> rules;
  std::vector<Box> pictures;
  bool specks_like_dots = false;  // They are strewn over the page, and some of those near words may be punctuation
};

InkLabels LabelInk(const Components& components, const Words& words);

// Its step for halftones, woodcuts and ornaments: stretches that are dark or busy with loose ink, or very large shapes.
void LabelPictures(const Components& components, const Words& words, InkLabels& labels);

}  // namespace glyphd::reader
