// A font's characters, each labelled with itself and measured as if it stood on a page.
#include <algorithm>
#include <cmath>

#include "client/records/record_files.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/font.h"

namespace glyphd {
namespace {

constexpr int kFontEm = 128;
constexpr std::string_view kDefaultCharacters = "!-~";

// The rows of `picture` from the first to the last that holds ink.
int InkHeight(const reader::Picture& picture) {
  const auto is_ink = [](std::uint8_t pixel) { return pixel < 128; };
  const auto first = std::ranges::find_if(picture.pixels, is_ink);
  if (first == picture.pixels.end()) return 0;
  const auto last = std::find_if(picture.pixels.rbegin(), picture.pixels.rend(), is_ink).base() - 1;
  const auto row = [&](auto pixel) { return static_cast<int>(pixel - picture.pixels.begin()) / picture.width; };
  return row(last) - row(first) + 1;
}

struct TextMeasures {
  int text_size;
  int left_bearing;  // The space before a typical glyph
};

// The medians over `characters`.
std::optional<TextMeasures> MeasureText(reader::Font& font, std::u32string_view characters) {
  constexpr std::size_t kEnough = 256;
  std::vector<int> heights;
  std::vector<int> bearings;
  for (const char32_t character : characters) {
    const std::optional<reader::FontGlyph> glyph = font.Draw(character);
    if (!glyph || InkHeight(glyph->picture) == 0) continue;
    heights.push_back(InkHeight(glyph->picture));
    bearings.push_back(glyph->left);
    if (heights.size() == kEnough) break;
  }
  if (heights.empty()) return std::nullopt;
  std::ranges::sort(heights);
  std::ranges::sort(bearings);
  return TextMeasures{heights[heights.size() / 2] * Placement::kUnit, bearings[bearings.size() / 2]};
}

}  // namespace

Chunk ReadFont(const std::filesystem::path& path, const ReadOptions& options) {
  reader::Font font(path, kFontEm);
  const std::u32string characters =
      ParseCharacters(options.characters.empty() ? kDefaultCharacters : options.characters);
  std::optional<TextMeasures> text = MeasureText(font, U"aceimnorsuvwxz");
  if (!text) text = MeasureText(font, characters);
  if (!text) RefuseInput("the font has none of the characters asked for: choose others with --characters");
  Chunk chunk{.origin = Origin::kImages};
  std::u32string missing;
  for (const char32_t character : characters) {
    std::optional<reader::FontGlyph> glyph = font.Draw(character);
    if (!glyph) missing.push_back(character);
    if (!glyph || InkHeight(glyph->picture) == 0) continue;
    reader::Picture& picture = glyph->picture;
    const double gap = glyph->advance - glyph->left - picture.width + text->left_bearing;
    const Placement placement{text->text_size, glyph->top * Placement::kUnit, std::lround(gap * Placement::kUnit)};
    chunk.records.push_back(Encode({picture.pixels, picture.width, picture.height}, placement));
    chunk.labels.push_back(EncodeUtf8({&character, 1}));
    if (options.crops) chunk.crops.push_back(ShrinkToCrop(std::move(picture)));
  }
  if (missing.empty()) return chunk;
  (missing.size() == characters.size() ? chunk.error : chunk.warnings.emplace_back()) =
      fmt::format("the font lacks {} of the {} characters asked for, the first being U+{:04X}", missing.size(),
                  characters.size(), static_cast<unsigned>(missing[0]));
  return chunk;
}

}  // namespace glyphd
