#include "glyphd/encoder.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "glyphd/error.h"

namespace glyphd {
namespace {

struct Drawing {
  std::vector<std::uint8_t> pixels;
  int width;
  int height;

  [[nodiscard]] GlyphImage Image() const { return {pixels, width, height}; }
};

// A letter h, 5 x 8 before it is scaled.
Drawing DrawLetter(int scale, int margin, std::uint8_t ink = 0, std::uint8_t paper = 255) {
  const std::vector<std::string> rows = {"##   ", "#    ", "#    ", "#### ", "#   #", "#   #", "#   #", "## ##"};
  Drawing drawing{{}, 5 * scale + 2 * margin, 8 * scale + 2 * margin};
  drawing.pixels.assign(static_cast<std::size_t>(drawing.width) * drawing.height, paper);
  for (int y = 0; y < 8 * scale; ++y) {
    for (int x = 0; x < 5 * scale; ++x) {
      if (rows[y / scale][x / scale] == '#') drawing.pixels[(y + margin) * drawing.width + x + margin] = ink;
    }
  }
  return drawing;
}

std::string HexOfGlyph(const Record& record) {
  std::array<std::uint8_t, 40> bytes{};
  std::memcpy(bytes.data(), &record, bytes.size());
  std::string text;
  for (const std::uint8_t byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

int CellDistance(const Record& first, const Record& second) {
  int sum = 0;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const int difference = static_cast<int>(first.Level(cell)) - static_cast<int>(second.Level(cell));
    sum += difference * difference;
  }
  return sum;
}

// Stored libraries depend on these bytes. If they must change, so must kEncoderName.
TEST(Encoder, GivesTheBytesThatItsNameStandsFor) {
  EXPECT_EQ(kEncoderName, "glyphd-1");
  EXPECT_EQ(HexOfGlyph(Encode(DrawLetter(4, 3).Image())),
            "02aa000003f3000003f4441003f9998203f000d503f101e502cc0bc3000000000000003600000008");
  EXPECT_EQ(HexOfGlyph(Encode(DrawLetter(3, 0).Image(), {15 * 16, 24 * 16, 40})),
            "02aa000003f3000003f4441003f9998203f000d503f101e502cc0bc30000000033201b36b380257f");
  std::mt19937 random(1);
  std::uint64_t digest = 0;
  for (int round = 0; round < 500; ++round) {
    Drawing noise{{}, static_cast<int>(1 + random() % 40), static_cast<int>(1 + random() % 40)};
    for (int pixel = 0; pixel < noise.width * noise.height; ++pixel) noise.pixels.push_back(random() % 256);
    for (const char digit : HexOfGlyph(Encode(noise.Image())) + HexOfGlyph(Encode(noise.Image(), {300, 200, -9}))) {
      digest = digest * 131 + digit;
    }
  }
  EXPECT_EQ(digest, 10246871019681206677U);
}

TEST(Encoder, MeasuresInThirtySecondsOfTheTextSize) {
  // 20 x 32 pixels with 288 of ink, in text 16 high; 4 pixels hang below the baseline, and the next glyph is 3 away.
  const Record record = Encode(DrawLetter(4, 2).Image(), {16 * 16, (2 + 28) * 16, (3 - 2) * 16});
  EXPECT_EQ(record.known, 0x7F);
  EXPECT_EQ(record.metrics[kHeight], 64);
  EXPECT_EQ(record.metrics[kWidth], 40);
  EXPECT_EQ(record.metrics[kArea], 34);
  EXPECT_EQ(record.metrics[kTop], 128 + 56);
  EXPECT_EQ(record.metrics[kBottom], 128 - 8);
  EXPECT_EQ(record.metrics[kBearing], 32 + 6);
}

TEST(Encoder, MarksWhatTheSourceDoesNotGiveAsUnknown) {
  const Drawing letter = DrawLetter(4, 2);
  EXPECT_EQ(Encode(letter.Image()).known, 1U << kAspect);
  EXPECT_EQ(Encode(letter.Image(), {256}).known, 0x0F);
}

TEST(Encoder, IgnoresMarginContrastAndPolarity) {
  const Record plain = Encode(DrawLetter(4, 0).Image());
  EXPECT_EQ(Encode(DrawLetter(4, 30).Image()), plain);
  EXPECT_EQ(Encode(DrawLetter(4, 5, 120, 190).Image()), plain);
  EXPECT_EQ(Encode(DrawLetter(4, 5, 255, 0).Image()), plain);
}

TEST(Encoder, SeesThroughScaleAndGrainyPaper) {
  const Record plain = Encode(DrawLetter(4, 0).Image());
  EXPECT_LE(CellDistance(Encode(DrawLetter(256, 0).Image()), plain), 4);
  Drawing grainy = DrawLetter(4, 20, 30, 220);
  std::mt19937 random(2);
  for (std::uint8_t& pixel : grainy.pixels) pixel += random() % 21;
  EXPECT_LE(CellDistance(Encode(grainy.Image()), plain), 20);
}

TEST(Encoder, TakesAnEvenImageForPaperOrForSolidInk) {
  EXPECT_EQ(Encode(Drawing{std::vector<std::uint8_t>(12, 255), 3, 4}.Image()), Record{});
  const auto solid = [](int side) {
    return Encode(Drawing{std::vector<std::uint8_t>(static_cast<std::size_t>(side) * side), side, side}.Image());
  };
  EXPECT_EQ(solid(1).metrics[kAspect], 64);
  EXPECT_GT(solid(1).Level(27), 0U);
  EXPECT_LE(CellDistance(solid(1), solid(kMaxGlyphSide)), 30);
}

TEST(Encoder, RefusesSizesThatAreWrongOrTooLarge) {
  const std::vector<std::uint8_t> pixels(kMaxGlyphSide + 1);
  EXPECT_THROW(Encode({pixels, 4, 4}), Error);
  EXPECT_THROW(Encode({{}, 0, 0}), Error);
  EXPECT_THROW(Encode({pixels, -1, -kMaxGlyphSide - 1}), Error);
  EXPECT_THROW(Encode({pixels, kMaxGlyphSide + 1, 1}), Error);
  EXPECT_THROW(Encode(DrawLetter(1, 0).Image(), {0}), Error);
}

}  // namespace
}  // namespace glyphd
