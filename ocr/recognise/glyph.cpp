#include "ocr/recognise/glyph.h"

#include <cmath>

#include "glyphd/encoder.h"

namespace glyphd::reader {

PageGlyph PageGlyph::With(const PageGlyph& other) const {
  PageGlyph both{box.Union(other.box), components};
  both.components.insert(both.components.end(), other.components.begin(), other.components.end());
  return both;
}

bool PageGlyph::FitsEncoder() const { return std::max(box.Width(), box.Height()) <= kMaxGlyphSide; }

const Record& GlyphLine::RecordAt(std::size_t at, const Components& components, double text_size) {
  const Box* next = at + 1 < glyphs.size() ? &glyphs[at + 1].box : nullptr;
  if (!glyphs[at].record) glyphs[at].record = EncodeOnPage(components, glyphs[at], next, baseline, text_size);
  return *glyphs[at].record;
}

void GlyphLine::Join(std::size_t at) {
  if (at > 0 && glyphs[at + 1].box.left < glyphs[at].box.left) glyphs[at - 1].record.reset();  // Its bearing changes
  glyphs[at] = glyphs[at].With(glyphs[at + 1]);
  glyphs.erase(glyphs.begin() + static_cast<std::ptrdiff_t>(at) + 1);
}

Record EncodeOnPage(const Components& components, const PageGlyph& glyph, const Box* next, const Baseline& baseline,
                    double text_size) {
  const Box& box = glyph.box;
  const Picture picture = components.Paint(glyph.components, box);
  const auto fine = [](double pixels) { return static_cast<int>(std::lround(pixels * Placement::kUnit)); };
  Placement placement{fine(text_size)};
  if (const auto y = baseline.At(box.CentreX())) placement.baseline = fine(*y - box.top);
  if (next != nullptr) placement.gap = fine(next->left - box.right);
  return Encode({picture.pixels, picture.width, picture.height}, placement);
}

}  // namespace glyphd::reader
