#include "ocr/layout/outlines.h"

#include <leptonica/allheaders.h>

#include "ocr/layout/words.h"
#include "ocr/page/quantile.h"

namespace glyphd::reader {
namespace {

constexpr int kLowestOutline = 12;  // In pixels
constexpr int kManyHoles = 8;
constexpr int kFewestLetters = 4;
constexpr double kWindingStrokes = 2.5;  // Across an outlined letter
constexpr double kWindingShare = 0.02;   // Of all the letters
constexpr double kHollowShare = 0.75;
constexpr double kLeastOpenEdge = 0.35;
constexpr double kBandDensity = 0.6;
constexpr double kCellDensity = 0.75;     // Of the paper in a table's cell
constexpr double kLetterHoleShare = 0.6;  // Of an outline's holes
constexpr double kLeastHoleShare = 0.04;  // Beside its ink

// The paper's components cost as much to find as the ink's, so only pages that have such shapes get that far: a row of
// many holes, or holes in nearly every letter.
bool MayHaveOutlines(const Components& components) {
  int hollow = 0;
  int letters = 0;
  int winding = 0;
  for (const Component& piece : components.All()) {
    const Box& box = piece.box;
    if (box.Height() < kLowestOutline) continue;
    if (piece.holes >= kManyHoles && box.Width() > 2 * box.Height()) return true;
    ++letters;
    hollow += piece.holes > 0 ? 1 : 0;
    winding +=
        piece.holes > 0 && piece.runs > kWindingStrokes * box.Height() && 5 * box.Width() < 6 * box.Height() ? 1 : 0;
  }
  return hollow > kHollowShare * letters || (winding >= kFewestLetters && winding > kWindingShare * letters);
}

// The component of `others` that lies around `component`; or -1 at the edge of the page.
int Surrounding(const Components& components, int component, const Components& others) {
  if (!components.Page().Holds(components.All()[component].box.Grown(1, 1))) return -1;
  const InkRun& top = components.RunsOf(component).front();
  return others.Runs(top.y - 1, top.left, top.left + 1).front().component;
}

// Outlines that touch trap paper between them, as under the arch of an n. Unlike a letter, that has little of its edge
// just one outline's thickness from the open paper. `around` is -1 for the open paper, and is set so for the trapped.
void FreeTrappedPaper(const Components& components, const Components& paper, const std::vector<bool>& is_outline,
                      std::vector<int>& around) {
  const Box& page = paper.Page();
  const Image open = OwnImage(pixCreate(page.right, page.bottom, 1));
  std::vector<int> holes;
  std::vector<int> depths;
  std::vector<int> heights;
  for (int hole = 0; hole < std::ssize(around); ++hole) {
    if (around[hole] < 0 || !is_outline[around[hole]]) {
      paper.Draw(hole, true, *open);
      continue;
    }
    holes.push_back(hole);
    if (!LooksLikeALetter(paper.All()[hole])) continue;
    const InkRun& top = paper.RunsOf(hole).front();
    int y = top.y - 1;
    while (y >= 0 && !components.Runs(y, top.left, top.left + 1).empty()) --y;
    depths.push_back(top.y - 1 - y);
    heights.push_back(paper.All()[hole].box.Height());
  }
  if (depths.empty()) return;
  const int thickness = Quantile(depths, 0.25);
  if (4 * thickness > Quantile(heights, 0.5)) return;  // A band, which traps nothing
  const Components near_open(*OwnImage(pixDilateBrick(nullptr, open.get(), 2 * thickness + 3, 2 * thickness + 3)));
  for (const int hole : holes) {
    int near = 0;
    for (const InkRun& run : paper.RunsOf(hole)) {
      for (const InkRun& other : near_open.Runs(run.y, run.left, run.right))
        near += std::min(run.right, other.right) - std::max(run.left, other.left);
    }
    const Component& shape = paper.All()[hole];
    if (near < kLeastOpenEdge * (shape.box.Width() + shape.box.Height()) || shape.ink < thickness * thickness)
      around[hole] = -1;
  }
}

}  // namespace

bool FillOutlines(const Components& components, Pix& ink) {
  if (!MayHaveOutlines(components)) return false;
  const Components paper(*OwnImage(pixInvert(nullptr, &ink)), Components::Corners::kDoNotTouch);
  const Words words = FindWords(paper);
  const std::vector<Component>& all = components.All();

  // The holes of plain letters are blots. An outline's are letters in rows, and nearly as high as it is.
  std::vector<int> around(paper.All().size());
  std::vector<std::int64_t> of_letters(all.size());
  std::vector<std::int64_t> of_all(all.size());
  int letters = 0;
  for (int hole = 0; hole < std::ssize(around); ++hole) {
    const Component& shape = paper.All()[hole];
    around[hole] = Surrounding(paper, hole, components);
    if (around[hole] < 0) continue;
    of_all[around[hole]] += shape.ink;
    const Component& outline = all[around[hole]];
    const bool fits = outline.Density() > kBandDensity || 3 * shape.box.Height() > outline.box.Height() ||
                      outline.holes >= kManyHoles;
    if (!fits || !words.in_word[hole] || (shape.holes > 0 && shape.Density() > kCellDensity)) continue;
    of_letters[around[hole]] += shape.ink;
    letters += LooksLikeALetter(shape) ? 1 : 0;
  }
  if (letters < kFewestLetters) return false;

  // Dots, commas and lone letters go with the outlines beside them.
  std::vector<Box> sure;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Box& box = all[index].box;
    if (of_letters[index] > kLetterHoleShare * of_all[index] && of_all[index] > kLeastHoleShare * all[index].ink)
      sure.push_back(box.Grown(box.Height(), box.Height() / 3));
  }
  std::vector<bool> is_outline(all.size());
  for (int index = 0; index < std::ssize(all); ++index) {
    const Box& box = all[index].box;
    const int ground = Surrounding(components, index, paper);
    // An island in a letter, such as the inner outline of an o, is erased, and its own hole stays paper.
    const bool island = ground >= 0 && around[ground] >= 0 && is_outline[around[ground]];
    is_outline[index] = !island && all[index].holes > 0 && std::ranges::any_of(sure, [&](const Box& near) {
      return 2 * near.OverlapX(box) > box.Width() && 2 * near.OverlapY(box) > box.Height();
    });
    if (island || is_outline[index]) components.Draw(index, false, ink);
  }
  FreeTrappedPaper(components, paper, is_outline, around);
  for (int hole = 0; hole < std::ssize(around); ++hole) {
    if (around[hole] >= 0 && is_outline[around[hole]]) paper.Draw(hole, true, ink);
  }
  return !sure.empty();
}

}  // namespace glyphd::reader
