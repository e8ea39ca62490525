#include "ocr/layout/layout.h"

#include <leptonica/allheaders.h>

#include <array>
#include <cmath>

#include "ocr/base/refuse.h"
#include "ocr/layout/broken_rules.h"
#include "ocr/layout/clutter.h"
#include "ocr/layout/columns.h"
#include "ocr/layout/lines.h"
#include "ocr/layout/outlines.h"
#include "ocr/layout/rules.h"
#include "ocr/layout/strays.h"
#include "ocr/layout/turning.h"

namespace glyphd::reader {
namespace {

// A page's ink while it is being cleaned.
struct Sheet {
  explicit Sheet(Image image) : ink(std::move(image)), components(*ink), words(FindWords(components)) {}

  // After `ink` has changed.
  void Renew() { *this = Sheet(std::move(ink)); }

  // Words tell it best, where there are any.
  [[nodiscard]] double SizeAmidClutter() const {
    return words.letters > 0 ? SizeOfWords(components, words) : TextSize(components);
  }

  Image ink;
  Components components;
  Words words;
};

// Resolutions that differ by little, or by more than any scanner's do, are mistakes.
PageFrame FrameOf(const Scan& scan) {
  PageFrame frame{pixGetWidth(scan.ink.get()), pixGetHeight(scan.ink.get())};
  const double ratio = scan.resolution.x > 0 && scan.resolution.y > 0 ? scan.resolution.x / scan.resolution.y : 1;
  const double stretch = std::max(ratio, 1 / ratio);
  if (stretch > 1.1 && stretch < 4.5) (ratio > 1 ? frame.stretch_y : frame.stretch_x) = stretch;
  return frame;
}

Image Straightened(const Scan& scan, const PageFrame& frame) {
  Image ink = OwnImage(pixRotateOrth(scan.ink.get(), frame.quarter_turns));
  if (frame.stretch_x == frame.stretch_y) return ink;
  const bool sideways = frame.quarter_turns % 2 == 1;
  return OwnImage(pixScaleBySampling(ink.get(), sideways ? frame.stretch_y : frame.stretch_x,
                                     sideways ? frame.stretch_x : frame.stretch_y));
}

void AddLines(const PageColumn& column, std::int64_t doubtful_ink, Layout& layout) {
  LayoutRegion region;
  layout.set_aside.specks += column.pieces.size();  // Until a line takes them
  for (std::vector<Piece>& members : FindLines(column.pieces, column.slope, layout.text_size)) {
    layout.set_aside.specks -= members.size();
    std::vector<Box> boxes;
    boxes.reserve(members.size());
    for (const Piece& piece : members) boxes.push_back(piece.box);
    LayoutLine line{{}, Baseline(boxes, column.slope, layout.text_size), std::move(members)};
    layout.set_aside.rules += RemoveUnderlines(line, layout.text_size);
    if (doubtful_ink > 0)
      layout.set_aside.specks += RemoveSpeckle(line, layout.components, doubtful_ink, layout.text_size);
    line.box = line.pieces[0].box;
    for (const Piece& piece : line.pieces) line.box = line.box.Union(piece.box);
    region.box = region.lines.empty() ? line.box : region.box.Union(line.box);
    region.lines.push_back(std::move(line));
  }
  if (!region.lines.empty()) layout.regions.push_back(std::move(region));
}

Layout LayOutSheet(Sheet sheet, const PageFrame& frame, std::vector<Notice> warnings) {
  if (FillOutlines(sheet.components, *sheet.ink)) {
    warnings.push_back({Notice::Kind::kInk, "letters with an outline, or on a dark band, were read by their insides"});
    sheet.Renew();
  }

  auto [rules, hide_letters] = LiftRules(sheet.components, sheet.SizeAmidClutter(), *sheet.ink);
  if (!rules.empty()) sheet.Renew();

  // Dust is too little to sway the text's size, so it is only left out of the lines. The rest is erased.
  const Clutter clutter = FindClutter(sheet.components, sheet.words);
  std::vector<int> dust = clutter.dust;
  const auto erase = [&](const std::vector<int>& components) {
    for (const int component : components) sheet.components.Draw(component, false, *sheet.ink);
  };
  erase(clutter.in_pictures);
  erase(clutter.speckle);
  if (!clutter.in_pictures.empty() || !clutter.speckle.empty() || (sheet.words.letters == 0 && !dust.empty())) {
    erase(std::exchange(dust, {}));
    sheet.Renew();
  }
  const double text_size =
      clutter.speckle.empty() && clutter.pictures.empty() ? TextSize(sheet.components) : sheet.SizeAmidClutter();

  SortedInk sorted = SortInk(sheet.components, sheet.words, text_size);
  Layout layout{std::move(sheet.components), frame, text_size, {}, sorted.set_aside, std::move(warnings)};
  std::vector<Piece> pieces;
  pieces.reserve(sorted.text.size());
  for (const int component : sorted.text) pieces.push_back({layout.components.All()[component].box, component});
  std::ranges::copy(TakeBrokenRules(pieces, text_size), std::back_inserter(rules));
  layout.set_aside +=
      {clutter.speckle.size() + clutter.dust.size() - dust.size(), rules.size(), 0, clutter.pictures.size()};
  rules.insert(rules.end(), sorted.rules.begin(), sorted.rules.end());
  PageColumns found = FindColumns(std::move(pieces), sheet.words, rules, text_size);
  for (PageColumn& column : found.columns) {
    layout.set_aside.specks += std::erase_if(
        column.pieces, [&](const Piece& piece) { return std::ranges::binary_search(dust, piece.component); });
    AddLines(column, clutter.doubtful_ink, layout);
  }

  sorted.oversize.insert(sorted.oversize.begin(), clutter.pictures.begin(), clutter.pictures.end());
  const auto warn = [&](bool cause, Notice::Kind kind, std::string text) {
    if (cause) layout.warnings.push_back({kind, std::move(text)});
  };
  if (!sorted.oversize.empty()) layout.warnings.push_back(OversizeWarning(sorted.oversize, frame));
  warn(clutter.doubtful_ink > 0, Notice::Kind::kInk,
       "the page is strewn with specks as large as dots, so its dots and punctuation may be wrong");
  warn(hide_letters, Notice::Kind::kLayout, "some letters end in an underline, which may hide their feet or tails");
  warn(found.doubtful, Notice::Kind::kLayout, "some lines may be in columns, but were read across");
  const Box& page = layout.components.Page();
  warn(sheet.words.letters == 0 && !layout.regions.empty() && std::min(page.Width(), page.Height()) > 20 * text_size,
       Notice::Kind::kLayout, "no word was found, so what was read may be dirt");
  constexpr std::array kTurns{"", "a quarter clockwise", "by a half", "a quarter anticlockwise"};
  warn(frame.quarter_turns != 0, Notice::Kind::kTurned,
       fmt::format("the page was turned {} to be read", kTurns[frame.quarter_turns]));
  return layout;
}

}  // namespace

Layout LayOut(const Scan& scan, std::optional<int> quarter_turns) {
  PageFrame frame = FrameOf(scan);
  const auto turned_by = [&](int turns) {
    frame.quarter_turns = turns & 3;
    return LayOutSheet(Sheet(Straightened(scan, frame)), frame, scan.warnings);
  };
  if (quarter_turns) return turned_by(*quarter_turns);
  Sheet sheet(Straightened(scan, frame));
  if (LinesRunDown(sheet.components, sheet.words)) {
    Layout layout = turned_by(1);
    return UprightnessOf(layout).LeansDown() ? turned_by(3) : std::move(layout);
  }
  Layout layout = LayOutSheet(std::move(sheet), frame, scan.warnings);
  const Uprightness uprightness = UprightnessOf(layout);
  if (uprightness.SurelyDown()) return turned_by(2);
  if (uprightness.PerhapsDown()) layout.warnings.push_back({Notice::Kind::kTurned, "the page may be upside down"});
  return layout;
}

}  // namespace glyphd::reader
