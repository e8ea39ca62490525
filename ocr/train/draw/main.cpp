// Writes the source that defines StandInLetters: draw_stand_ins OUTPUT FONT...
#include <fmt/format.h>
#include <fmt/os.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <string>

#include "../stand_in_letters.h"
#include "glyphd/encoder.h"
#include "ocr/image/font.h"

namespace glyphd::reader {
namespace {

constexpr int kEm = 72;
constexpr int kInk = 200;  // Darker greys count as ink

// Heavier than the outline by `spread` pixels, as ink spreads.
std::optional<Record> Draw(Font& font, char32_t character, int spread) {
  const std::optional<FontGlyph> glyph = font.Draw(character);
  if (!glyph || glyph->picture.pixels.empty()) return std::nullopt;
  const Picture& thin = glyph->picture;
  const int width = thin.width + spread;
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(width) * (thin.height + spread), 255);
  for (int y = 0; y < thin.height; ++y) {
    for (int x = 0; x < thin.width; ++x) {
      for (int down = 0; down <= spread && thin.pixels[y * thin.width + x] < kInk; ++down)
        std::fill_n(&pixels[(y + down) * width + x], spread + 1, 0);
    }
  }
  const int text_size = font.Draw(U'x').value().top + spread;
  return Encode({pixels, width, thin.height + spread},
                {text_size * Placement::kUnit, (glyph->top + spread) * Placement::kUnit});
}

void WriteSource(const char* output, std::span<char*> fonts) {
  std::u32string characters(kStandInMarks);
  for (const Alphabet& alphabet : kAlphabets) characters.append(alphabet.small).append(alphabet.others);
  std::string letters;
  for (std::size_t number = 0; number < fonts.size(); ++number) {
    Font font(fonts[number], kEm);
    for (const bool heavy : {false, true}) {
      for (const char32_t character : characters) {
        const std::optional<Record> record = Draw(font, character, heavy ? 3 : 1);
        if (!record) continue;
        letters +=
            fmt::format("{{{}, {}, {}, {{{{{}}}, {{{}}}, {}}}}},\n", number, heavy, static_cast<unsigned>(character),
                        fmt::join(record->cells, ","), fmt::join(record->metrics, ","), record->known);
      }
    }
  }
  fmt::output_file(output).print(R"(#include "ocr/train/stand_in_letters.h"
std::span<const glyphd::reader::StandInLetter> glyphd::reader::StandInLetters() {{
  static constexpr StandInLetter kLetters[] = {{
{}}};
  return kLetters;
}}
)",
                                 letters);
}

}  // namespace
}  // namespace glyphd::reader

int main(int argc, char** argv) try {
  if (argc != 2 + glyphd::reader::kStandInFonts) return 2;
  glyphd::reader::WriteSource(argv[1], {argv + 2, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
