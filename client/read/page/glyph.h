// Glyphs on a page, as sets of its components.
#pragma once

#include <cstddef>
#include <vector>

#include "client/read/page/baseline.h"
#include "client/read/page/components.h"
#include "client/read/picture.h"
#include "glyphd/record.h"

namespace glyphd {

struct PageGlyph {
  Rect box;
  std::vector<int> components;  // In ascending order

  [[nodiscard]] PageGlyph With(const PageGlyph& other) const;
  [[nodiscard]] bool FitsEncoder() const;
};

struct GlyphLine {
  Baseline baseline;
  std::vector<PageGlyph> glyphs;  // In reading order
};

// The glyph's own components, as far as they lie in its box. At least one pixel.
Picture Paint(const Components& components, const PageGlyph& glyph);

// `picture` shows `box`. `next` is the box of the following glyph, or null.
Record EncodeOnPage(const Picture& picture, const Rect& box, const Rect* next, const Baseline& baseline,
                    double text_size);

}  // namespace glyphd
