// A font's characters, each labelled with itself and measured as if it stood on a page.
#include <algorithm>
#include <cmath>

#include "client/records/characters.h"
#include "client/records/source.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/font.h"

namespace glyphd {
namespace {

constexpr int kFontEm = 128;
constexpr std::string_view kDefaultCharacters = "!-~";

// The rows of `picture` from the first to the last that holds ink.
int InkHeight(const Picture& picture) {
  const auto is_ink = [](std::uint8_t pixel) { return pixel < 128; };
  const auto first = std::ranges::find_if(picture.pixels, is_ink);
  if (first == picture.pixels.end()) return 0;
  const auto last = std::find_if(picture.pixels.rbegin(), picture.pixels.rend(), is_ink).base() - 1;
  const auto row = [&](auto pixel) { return static_cast<int>(pixel - picture.pixels.begin()) / picture.width; };
  return row(last) - row(first) + 1;
}

class FontSource : public Source {
 public:
  FontSource(const std::filesystem::path& path, const ReadOptions& options)
      : font_(path, kFontEm),
        options_(options),
        characters_(ParseCharacters(options.characters.empty() ? kDefaultCharacters : options.characters)) {
    if (!MeasureText(U"aceimnorsuvwxz") && !MeasureText(characters_)) {
      RefuseInput("the font has none of the characters asked for: choose others with --characters");
    }
  }

  std::optional<ReadTask> Next() override {
    if (next_ == characters_.size()) return std::nullopt;
    Chunk chunk{.encoded = true};
    for (; next_ < characters_.size() && chunk.records.size() < options_.chunk_records; ++next_) {
      std::optional<FontGlyph> glyph = font_.Draw(characters_[next_]);
      if (!glyph) missing_.push_back(characters_[next_]);
      if (!glyph || InkHeight(glyph->picture) == 0) continue;
      Picture& picture = glyph->picture;
      const double gap = glyph->advance - glyph->left - picture.width + left_bearing_;
      const Placement placement{text_size_, glyph->top * Placement::kUnit, std::lround(gap * Placement::kUnit)};
      chunk.records.push_back(Encode({picture.pixels, picture.width, picture.height}, placement));
      chunk.labels.push_back(EncodeUtf8({&characters_[next_], 1}));
      if (options_.crops) chunk.crops.push_back(ShrinkToCrop(std::move(picture)));
    }
    if (next_ == characters_.size() && !missing_.empty()) {
      const std::string message =
          fmt::format("the font lacks {} of the {} characters asked for, the first being U+{:04X}", missing_.size(),
                      characters_.size(), static_cast<unsigned>(missing_[0]));
      if (missing_.size() == characters_.size()) RefuseInput("{}", message);
      chunk.warnings.push_back(message);
    }
    return FinishedTask(std::move(chunk), static_cast<double>(next_) / static_cast<double>(characters_.size()));
  }

 private:
  // Takes the text size, and the space before a typical glyph, as the medians over `characters`.
  bool MeasureText(std::u32string_view characters) {
    constexpr std::size_t kEnough = 256;
    std::vector<int> heights;
    std::vector<int> bearings;
    for (const char32_t character : characters) {
      const std::optional<FontGlyph> glyph = font_.Draw(character);
      if (!glyph || InkHeight(glyph->picture) == 0) continue;
      heights.push_back(InkHeight(glyph->picture));
      bearings.push_back(glyph->left);
      if (heights.size() == kEnough) break;
    }
    if (heights.empty()) return false;
    std::ranges::sort(heights);
    std::ranges::sort(bearings);
    text_size_ = heights[heights.size() / 2] * Placement::kUnit;
    left_bearing_ = bearings[bearings.size() / 2];
    return true;
  }

  Font font_;
  const ReadOptions& options_;
  std::u32string characters_;
  std::u32string missing_;
  std::size_t next_ = 0;
  int text_size_ = 0;
  int left_bearing_ = 0;
};

}  // namespace

std::unique_ptr<Source> OpenFont(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<FontSource>(path, options);
}

}  // namespace glyphd
