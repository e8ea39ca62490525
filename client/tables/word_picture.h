// A glyph within its word, which is often all that tells a piece of one letter from the whole of another.
#pragma once

#include <cstddef>

#include "client/records/chunk.h"

namespace glyphd::ctl {

struct WordPicture {
  reader::Picture picture;  // The glyph is black, and its neighbours are grey
  int left = 0;             // Of the glyph
  int right = 0;
};

// `chunk` is a page, with crops. All the words of a page are shrunk alike, and a long one is cut short.
WordPicture PaintInWord(const Chunk& chunk, std::size_t glyph);

}  // namespace glyphd::ctl
