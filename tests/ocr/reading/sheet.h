// Pages that are set for a test, and a library that is learnt from one, with no daemon and no engine.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "ocr/base/unicode.h"
#include "ocr/image/font.h"
#include "ocr/recognise/page_reader.h"
#include "ocr/train/page_entries.h"
#include "ocr/train/stand_ins.h"

namespace glyphd::reader {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const std::vector<std::string> kProse{
    "The miller kept eight grey geese by the pond, and",  "every morning a boy drove them up past the chapel.",
    "Nobody in the village could say why they stopped",   "at the gate; perhaps it was just an old habit of",
    "theirs. When the frost came they stayed in a barn,", "quite content, and the boy went back to his books."};

struct Setting {
  int em = 36;
  int shade = 0;
  double space = 1;  // Beside the font's
  double curl = 0;   // The line falls by this times the square of the distance from its start
  const char* font = "DejaVuSerif";
};

class TestSheet {
 public:
  TestSheet(int width, int height)
      : picture{width, height, std::vector<std::uint8_t>(static_cast<std::size_t>(width) * height, 255)} {}

  // `level` is that of the baseline. Returns where the line ends.
  int Set(const std::string& text, int left, int level, const Setting& setting = {}) {
    Font font(std::string("/usr/share/fonts/truetype/dejavu/") + setting.font + ".ttf", setting.em);
    double pen = left;
    for (const char32_t character : Composed(text)) {
      const FontGlyph glyph = font.Draw(character).value();
      for (int x = 0; x < glyph.picture.width; ++x) {
        const int column = static_cast<int>(pen) + glyph.left + x;
        const int top = level - glyph.top + static_cast<int>(setting.curl * (column - left) * (column - left));
        for (int y = 0; y < glyph.picture.height; ++y) {
          const int grey =
              setting.shade + glyph.picture.pixels[y * glyph.picture.width + x] * (255 - setting.shade) / 255;
          At(column, top + y) = std::min<int>(At(column, top + y), grey);
        }
      }
      pen += character == U' ' ? glyph.advance * setting.space : glyph.advance + 1;
    }
    return static_cast<int>(pen);
  }

  void Set(const std::vector<std::string>& lines, int left, int level, int step, const Setting& setting = {}) {
    for (const std::string& line : lines) Set(line, left, std::exchange(level, level + step), setting);
  }

  // Leaves that share of the light.
  void Darken(const Box& box, double light) {
    for (int y = box.top; y < box.bottom; ++y) {
      for (int x = box.left; x < box.right; ++x) At(x, y) = static_cast<std::uint8_t>(At(x, y) * light);
    }
  }

  std::uint8_t& At(int x, int y) { return picture.pixels.at(static_cast<std::size_t>(y) * picture.width + x); }
  [[nodiscard]] Scan Scanned() const { return ScanOf(GreyPage{ToImage(picture)}); }

  Picture picture;
};

inline std::string Joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

inline TestSheet ProseSheet(const Setting& setting = {}) {
  TestSheet sheet(1400, 620);
  sheet.Set(kProse, 100, 120, 52, setting);
  return sheet;
}

class TestLibrary {
 public:
  TestLibrary(const TestSheet& sheet, const std::string& text) {
    std::vector<AlignedPage> pages;
    AlignedPage& page = pages.emplace_back(AlignedPage{LayOut(sheet.Scanned()), Tokenise(text)});
    page.lattices = CutLines(page.layout);
    const FoundShapes shapes = AlignPages(pages, {}, {1});
    std::vector<PageEntries> entries = EntriesOfPages(pages, shapes, 1);
    own = entries[0];
    AddStandIns({}, entries);
    for (std::size_t at = 0; at < entries[0].labels.size(); ++at)
      centres[entries[0].labels[at]].push_back({entries[0].records[at], Shape(entries[0].records[at])});
  }

  [[nodiscard]] Page Read(const Scan& scan) const {
    const CentreMatcher matcher(centres);
    const auto match = [&](std::span<const Record> records) { return matcher.Top(records, kMatchesEach); };
    return ReadByMatching(scan, Typeface(matcher.Entries(), {&own.note, 1}), match, /*crops=*/false);
  }
  [[nodiscard]] Page Read(const TestSheet& sheet) const { return Read(sheet.Scanned()); }

  PageEntries own;  // Without the stand-ins
  Centres centres;
};

// It knows kProse, and the digits.
inline const TestLibrary& ProseLibrary() {
  static const TestLibrary library = [] {
    std::vector<std::string> lines = kProse;
    lines.emplace_back("In 1890 it cost 23.45 and in 1907 it cost 6.78 or 234.56");
    TestSheet sheet(1400, 620);
    sheet.Set(lines, 100, 120, 52);
    return TestLibrary(sheet, Joined(lines));
  }();
  return library;
}

}  // namespace glyphd::reader
