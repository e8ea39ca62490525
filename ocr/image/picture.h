// Small grey images, for showing glyphs to people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/page.h"

namespace glyphd::reader {

// A record's 8 x 8 cells, for a glyph that has no other picture.
Picture CellsPicture(const Record& record);

// The picture itself, or where a side is past `longest_side`, a copy that is smaller by a whole factor.
Picture ShrinkToCrop(Picture picture, int longest_side = 96);

// The bytes of a PNG file. A picture with no pixels becomes one white pixel. Fewer `greys`, such as 2 or 16, make a
// smaller file.
std::string ToPng(const Picture& picture, int greys = 256);
// Throws Error (kInvalid) for bytes that are no PNG, or one of more than `max_pixels`.
Picture FromPng(std::string_view bytes, std::uint64_t max_pixels);

}  // namespace glyphd::reader
