#include "ocr/image/font.h"

#include <freetype/freetype.h>
#include <freetype/ftbitmap.h>

#include <algorithm>

#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"

namespace glyphd::reader {

Font::Font(const std::filesystem::path& path, int em) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) RefuseInput("FreeType did not start");
  library_.reset(library, FT_Done_FreeType);
  FT_Face face = nullptr;
  if (const FT_Error error = FT_New_Face(library, path.c_str(), 0, &face); error != 0) {
    RefuseInput("the font is damaged or cut short (FreeType error 0x{:02X})", error);
  }
  face_.reset(face, FT_Done_Face);
  if (face->charmap == nullptr) RefuseInput("the font has no Unicode character map: re-encode it, say in FontForge");
  const FT_Error error = FT_IS_SCALABLE(face) ? FT_Set_Pixel_Sizes(face, 0, em) : FT_Select_Size(face, 0);
  if (error != 0) RefuseInput("the font has no usable size (FreeType error 0x{:02X})", error);
}

std::optional<FontGlyph> Font::Draw(char32_t character) {
  const FT_UInt index = FT_Get_Char_Index(face_.get(), character);
  if (index == 0) return std::nullopt;
  const auto check = [&](bool fine) {
    if (!fine) RefuseInput("the font's glyph for U+{:04X} is damaged or too large", static_cast<unsigned>(character));
  };
  check(FT_Load_Glyph(face_.get(), index, FT_IS_SCALABLE(face_) ? FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP : 0) == 0);
  FT_GlyphSlot slot = face_->glyph;
  check(std::max(slot->bitmap.width, slot->bitmap.rows) <= kMaxGlyphSide);
  check(FT_Render_Glyph(slot, FT_RENDER_MODE_NORMAL) == 0);

  FT_Bitmap bytes;
  FT_Bitmap_Init(&bytes);
  const auto release = [this](FT_Bitmap* bitmap) { FT_Bitmap_Done(library_.get(), bitmap); };
  const std::unique_ptr<FT_Bitmap, decltype(release)> owner(&bytes, release);
  check(FT_Bitmap_Convert(library_.get(), &slot->bitmap, &bytes, 1) == 0);

  FontGlyph glyph{{static_cast<int>(bytes.width), static_cast<int>(bytes.rows)},
                  slot->bitmap_left,
                  slot->bitmap_top,
                  static_cast<double>(slot->advance.x) / 64};
  for (int y = 0; y < glyph.picture.height; ++y) {
    for (int x = 0; x < glyph.picture.width; ++x) {
      glyph.picture.pixels.push_back(255 - bytes.buffer[y * bytes.pitch + x] * 255 / (bytes.num_grays - 1));
    }
  }
  return glyph;
}

}  // namespace glyphd::reader
