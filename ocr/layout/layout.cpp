#include "ocr/layout/layout.h"

#include <leptonica/allheaders.h>

#include <array>
#include <cmath>

#include "ocr/base/refuse.h"
#include "ocr/layout/columns.h"
#include "ocr/layout/given.h"
#include "ocr/layout/labels.h"
#include "ocr/layout/lines.h"
#include "ocr/layout/outlines.h"
#include "ocr/layout/rules.h"
#include "ocr/layout/turning.h"

namespace glyphd::reader {
namespace {

// In text sizes.
constexpr double kGapBetweenNotes = 1.2;
constexpr double kShortLine = 2;
constexpr double kSmallestPage = 20;  // What is smaller may be meant to hold a letter or two

constexpr double kLeastStretch = 1.1;
constexpr double kMostStretch = 4.5;

// A page's ink, while letters are being freed from the outlines and rules that they touch.
struct Sheet {
  explicit Sheet(Image image) : ink(std::move(image)), components(*ink), words(FindWords(components)) {}

  Image ink;
  Components components;
  Words words;
};

// Resolutions that differ by little, or by more than any scanner's do, are mistakes.
PageFrame FrameOf(const Scan& scan) {
  PageFrame frame{scan.Extent().right, scan.Extent().bottom};
  const double ratio = scan.resolution.x > 0 && scan.resolution.y > 0 ? scan.resolution.x / scan.resolution.y : 1;
  const double stretch = std::max(ratio, 1 / ratio);
  if (stretch > kLeastStretch && stretch < kMostStretch) (ratio > 1 ? frame.stretch_y : frame.stretch_x) = stretch;
  frame.stretch_x *= scan.enlargement;
  frame.stretch_y *= scan.enlargement;
  return frame;
}

Image Straightened(const Scan& scan, const PageFrame& frame) {
  Image ink = OwnImage(pixRotateOrth(scan.ink.get(), frame.quarter_turns));
  if (frame.stretch_x == frame.stretch_y) return ink;
  const bool sideways = frame.quarter_turns % 2 == 1;
  return OwnImage(pixScaleBySampling(ink.get(), (sideways ? frame.stretch_y : frame.stretch_x) / scan.enlargement,
                                     (sideways ? frame.stretch_x : frame.stretch_y) / scan.enlargement));
}

// Each marginal note is a region of its own. It ends at a gap, or with a short line.
void AddRegions(PageColumn& column, Layout& layout) {
  const std::size_t before = layout.regions.size();
  std::size_t taken = 0;
  for (LayoutLine& line : FindLines(column.pieces, column.slope, column.text_size, layout.components)) {
    const auto ends = [&](const LayoutRegion& note) {
      return line.box.top - note.box.bottom > kGapBetweenNotes * column.text_size ||
             std::min(note.box.right, line.box.right) - note.lines.back().box.right > kShortLine * column.text_size;
    };
    if (layout.regions.size() == before || (column.type == RegionType::kMarginalNote && ends(layout.regions.back())))
      layout.regions.push_back({line.box, {}, column.type});
    taken += line.pieces.size();
    layout.regions.back().box = layout.regions.back().box.Union(line.box);
    layout.regions.back().lines.push_back(std::move(line));
  }
  layout.set_aside.specks += column.pieces.size() - taken;
}

// Returns whether some lines may be in columns that were not found.
bool FindRegions(const InkLabels& labels, const Words& words, std::span<const Region> given, Layout& layout) {
  PageColumn page{.text_size = labels.text_size};
  for (int at = 0; at < std::ssize(labels.of); ++at) {
    if (labels.of[at] > InkLabel::kMarkInRow) continue;
    page.pieces.push_back({layout.components.All()[at].box, at,
                           labels.of[at] == InkLabel::kMarkInRow ? Piece::Kind::kMarkInRow
                           : words.in_word[at]                   ? Piece::Kind::kInWord
                                                                 : Piece::Kind::kDoubtful});
  }
  std::ranges::stable_sort(page.pieces, BeginsBefore);
  if (!given.empty()) {
    FillGivenRegions(given, page.pieces, layout);
    return false;
  }
  page.slope = FindSlope(page.pieces, page.text_size);
  PageColumns found = FindColumns(std::move(page), layout.components, labels.rules);
  for (PageColumn& column : found.columns) AddRegions(column, layout);
  std::ranges::stable_sort(layout.regions, {}, [](const LayoutRegion& region) {
    return region.type == RegionType::kBody ? -1 : region.box.top;
  });
  return found.doubtful;
}

Layout LayOutSheet(Sheet sheet, const PageFrame& frame, const Scan& scan) {
  if (FillOutlines(sheet.components, *sheet.ink)) sheet = Sheet(std::move(sheet.ink));
  const auto rules = LiftRules(sheet.components, TextSize(sheet.components, sheet.words.letters), *sheet.ink);
  if (!rules.empty()) sheet = Sheet(std::move(sheet.ink));
  InkLabels labels = LabelInk(sheet.components, sheet.words);
  labels.rules.insert(labels.rules.end(), rules.begin(), rules.end());
  for (const Box& picture : labels.pictures)
    std::erase_if(labels.rules, [&](const Box& rule) { return picture.Holds(rule); });

  const auto count = [&](InkLabel label) { return static_cast<std::size_t>(std::ranges::count(labels.of, label)); };
  const SetAside aside{count(InkLabel::kSpeck), labels.rules.size(), count(InkLabel::kMargin), labels.pictures.size()};
  Layout layout{std::move(sheet.components), frame, labels.text_size, {}, aside, scan.warnings};
  const bool doubtful = FindRegions(labels, sheet.words, scan.layout, layout);

  const auto warn = [&](bool cause, Notice::Kind kind, std::string text) {
    if (cause) layout.warnings.push_back({kind, std::move(text)});
  };
  const std::vector<int>& letters = sheet.words.letters;
  // What lies beside all the text is the edge of the book, or what holds it. A given layout says what is text.
  std::erase_if(labels.pictures, [&](const Box& picture) {
    const auto is_in_line = [&](int at) {
      return labels.of[at] == InkLabel::kText && layout.components.All()[at].box.OverlapX(picture) > 0;
    };
    const auto has_it_in_line = [&](const Region& region) {
      const Box middle = frame.ToScan(picture.Grown(-picture.Width() / 3, -picture.Height() / 3));
      return std::ranges::any_of(region.lines, [&](const Line& line) { return line.box.Holds(middle); });
    };
    return scan.layout.empty() ? !letters.empty() && std::ranges::none_of(letters, is_in_line)
                               : std::ranges::none_of(scan.layout, has_it_in_line);
  });
  if (!labels.pictures.empty()) layout.warnings.push_back(OversizeWarning(labels.pictures, frame));
  warn(labels.specks_like_dots, Notice::Kind::kInk,
       "the page is strewn with specks as large as dots: check its punctuation");
  warn(doubtful, Notice::Kind::kLayout,
       "some lines may be in columns, but were read across: if so, give the layout in a PAGE or ALTO file");
  const Box& page = layout.components.Page();
  warn(letters.empty() && !layout.regions.empty() &&
           std::min(page.right, page.bottom) > kSmallestPage * layout.text_size,
       Notice::Kind::kLayout, "no word was found, so what was read may be dirt");
  constexpr std::array kTurns{"", "a quarter clockwise", "by a half", "a quarter anticlockwise"};
  warn(frame.quarter_turns != 0, Notice::Kind::kTurned,
       fmt::format("the page was turned {} to be read", kTurns[frame.quarter_turns]));
  return layout;
}

}  // namespace

Notice OversizeWarning(const std::vector<Box>& boxes, const PageFrame& frame) {
  return {Notice::Kind::kLeftOut,
          fmt::format("set aside {} too large to be text: if there is text in it, type that in the proof",
                      boxes.size() == 1 ? "1 picture, or shape" : fmt::format("{} pictures, or shapes", boxes.size())),
          frame.ToScan(boxes[0])};
}

Layout LayOut(const Scan& scan, std::optional<int> quarter_turns) {
  PageFrame frame = FrameOf(scan);
  const auto turned_by = [&](int turns) {
    frame.quarter_turns = turns & 3;
    return LayOutSheet(Sheet(Straightened(scan, frame)), frame, scan);
  };
  if (quarter_turns || !scan.layout.empty()) return turned_by(quarter_turns.value_or(TurnsOfGiven(scan.layout)));
  Sheet sheet(Straightened(scan, frame));
  if (LinesRunDown(sheet.components, sheet.words)) {
    Layout layout = turned_by(1);
    return WayUpOf(layout) != WayUp::kUp ? turned_by(3) : std::move(layout);
  }
  Layout layout = LayOutSheet(std::move(sheet), frame, scan);
  const WayUp way = WayUpOf(layout);
  if (way == WayUp::kSurelyDown) return turned_by(2);
  if (way == WayUp::kPerhapsDown) layout.warnings.push_back({Notice::Kind::kTurned, "the page may be upside down"});
  return layout;
}

}  // namespace glyphd::reader
