#include "client/read/page/glyph.h"

#include <cmath>
#include <iterator>

#include "glyphd/encoder.h"

namespace glyphd {

PageGlyph PageGlyph::With(const PageGlyph& other) const {
  PageGlyph both{box.Union(other.box)};
  std::ranges::merge(components, other.components, std::back_inserter(both.components));
  return both;
}

bool PageGlyph::FitsEncoder() const { return std::max(box.Width(), box.Height()) <= kMaxGlyphSide; }

Picture Paint(const Components& components, const PageGlyph& glyph) {
  const Rect& box = glyph.box;
  Picture picture{std::max(box.Width(), 1), std::max(box.Height(), 1)};
  picture.pixels.assign(static_cast<std::size_t>(picture.width) * picture.height, 255);
  for (int y = box.top; y < box.bottom; ++y) {
    std::uint8_t* row = &picture.pixels[(y - box.top) * picture.width];
    for (const InkRun& run : components.Runs(y, box.left, box.right)) {
      if (!std::ranges::binary_search(glyph.components, run.component)) continue;
      std::fill(row + (std::max(run.left, box.left) - box.left), row + (std::min(run.right, box.right) - box.left), 0);
    }
  }
  return picture;
}

Record EncodeOnPage(const Picture& picture, const Rect& box, const Rect* next, const Baseline& baseline,
                    double text_size) {
  const auto fine = [](double pixels) { return static_cast<int>(std::lround(pixels * Placement::kUnit)); };
  Placement placement{fine(text_size)};
  if (const auto y = baseline.At(box.CentreX())) placement.baseline = fine(*y - box.top);
  if (next != nullptr) placement.gap = fine(next->left - box.right);
  return Encode({picture.pixels, picture.width, picture.height}, placement);
}

}  // namespace glyphd
