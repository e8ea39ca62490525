// Turns the image of one glyph into a record. Integer arithmetic alone, so the bytes are the same on every machine.
// docs/records.md gives the method and the units. Every function is safe from any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "glyphd/record.h"

namespace glyphd {

// Stored with a library. An encoder that gives other bytes for any image has another name.
inline constexpr std::string_view kEncoderName = "glyphd-1";

inline constexpr int kMaxGlyphSide = 2048;

// Borrowed pixels, a byte each, row by row from the top left; 0 is black.
struct GlyphImage {
  std::span<const std::uint8_t> pixels;
  int width = 0;
  int height = 0;
};

// Where a glyph's image stands on its page. Lengths are in 1/kUnit of a pixel.
struct Placement {
  static constexpr int kUnit = 16;

  int text_size = 0;            // The height of the page's short letters, such as x. Must be positive
  std::optional<int> baseline;  // How far below the image's top edge the baseline runs
  std::optional<int> gap;       // From the image's right edge to the next glyph's ink
};

// A glyph on its own: dark on light or light on dark, at any contrast, with any margin. Of the metrics, only the aspect
// is known. Throws Error: kInvalid unless there are width x height pixels, kLimit for a side past kMaxGlyphSide.
Record Encode(const GlyphImage& image);

// A glyph cut from a page, black on white; grey is partial ink. Throws as above.
Record Encode(const GlyphImage& image, const Placement& placement);

}  // namespace glyphd
