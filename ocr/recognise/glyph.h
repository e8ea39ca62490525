// Glyphs on a page, as sets of its components.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "glyphd/record.h"
#include "ocr/image/picture.h"
#include "ocr/layout/baseline.h"
#include "ocr/layout/components.h"

namespace glyphd::reader {

struct PageGlyph {
  Box box;
  std::vector<int> components;
  std::optional<Record> record;  // Once GlyphLine::RecordAt has made it

  [[nodiscard]] PageGlyph With(const PageGlyph& other) const;
  [[nodiscard]] bool FitsEncoder() const;
};

struct GlyphLine {
  Baseline baseline;
  std::vector<PageGlyph> glyphs;  // In reading order

  const Record& RecordAt(std::size_t at, const Components& components, double text_size);
  // Makes one glyph of that at `at` and the next.
  void Join(std::size_t at);
};

// `next` is the box of the following glyph, or null.
Record EncodeOnPage(const Components& components, const PageGlyph& glyph, const Box* next, const Baseline& baseline,
                    double text_size);

}  // namespace glyphd::reader
