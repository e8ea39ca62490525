// Pictures, speckle and dust: the ink that comes in pieces of a letter's size, but is not text.
#pragma once

#include <cstdint>
#include <vector>

#include "ocr/layout/words.h"

namespace glyphd::reader {

struct Clutter {
  std::vector<Box> pictures;
  std::vector<int> in_pictures;   // Components, as are the next two
  std::vector<int> speckle;       // Where it is strewn over the whole page; the text's own measures leave it out
  std::vector<int> dust;          // Blots and hairs far from any word
  std::int64_t doubtful_ink = 0;  // Among the speckle are specks of the size of dots, up to this much ink
};

Clutter FindClutter(const Components& components, const Words& words);

}  // namespace glyphd::reader
