#include "ocr/layout/glyph.h"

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

Picture Paint(const Components& components, const PageGlyph& glyph) {
  const Box& box = glyph.box;
  Picture picture{std::max(box.Width(), 1), std::max(box.Height(), 1)};
  picture.pixels.assign(static_cast<std::size_t>(picture.width) * picture.height, 255);
  for (const int component : glyph.components) {
    for (const InkRun& run : components.RunsOf(component, box.top, box.bottom)) {
      const int left = std::max(run.left, box.left);
      const int length = std::min(run.right, box.right) - left;
      if (length > 0) std::fill_n(&picture.pixels[(run.y - box.top) * picture.width + left - box.left], length, 0);
    }
  }
  return picture;
}

Record EncodeOnPage(const Components& components, const PageGlyph& glyph, const Box* next, const Baseline& baseline,
                    double text_size) {
  const Box& box = glyph.box;
  const Picture picture = Paint(components, glyph);
  const auto fine = [](double pixels) { return static_cast<int>(std::lround(pixels * Placement::kUnit)); };
  Placement placement{fine(text_size)};
  if (const auto y = baseline.At(box.CentreX())) placement.baseline = fine(*y - box.top);
  if (next != nullptr) placement.gap = fine(next->left - box.right);
  return Encode({picture.pixels, picture.width, picture.height}, placement);
}

}  // namespace glyphd::reader
