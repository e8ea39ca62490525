// Draws the characters of a TrueType, OpenType, BDF or PCF font.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "ocr/image/picture.h"

struct FT_LibraryRec_;
struct FT_FaceRec_;

namespace glyphd::reader {

// In pixels from the pen, which stands on the baseline.
struct FontGlyph {
  Picture picture;  // Black on white. It has no pixels for a space
  int left = 0;
  int top = 0;  // Upwards
  double advance = 0;
};

// For one thread at a time. Throws Error (kInvalid).
class Font {
 public:
  // Outlines are drawn, unhinted, at `em` pixels. A bitmap font has the size it has.
  Font(const std::filesystem::path& path, int em);

  // Nothing if the font lacks the character.
  std::optional<FontGlyph> Draw(char32_t character);

 private:
  std::shared_ptr<FT_LibraryRec_> library_;
  std::shared_ptr<FT_FaceRec_> face_;
};

}  // namespace glyphd::reader
