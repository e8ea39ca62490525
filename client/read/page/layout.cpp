#include "client/read/page/layout.h"

#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include "client/read/page/lines.h"
#include "client/read/page/sorting.h"

namespace glyphd {

Layout LayOut(const Scan& scan, std::optional<int> quarter_turns) {
  const PageFrame frame{pixGetWidth(scan.ink.get()), pixGetHeight(scan.ink.get()), 1, 1, quarter_turns.value_or(0) & 3};
  Layout layout{Components(*OwnImage(pixRotateOrth(scan.ink.get(), frame.quarter_turns))), frame};
  layout.warnings = scan.warnings;
  layout.text_size = TextSize(layout.components);
  const SortedInk sorted = SortInk(layout.components, layout.text_size);
  std::vector<Piece> pieces;
  pieces.reserve(sorted.text.size());
  for (const int component : sorted.text) pieces.push_back({layout.components.All()[component].box, component});

  layout.set_aside = sorted.set_aside;
  layout.set_aside.specks += pieces.size();  // Until a line takes them
  for (PageColumn& column : FindLines(std::move(pieces), layout.text_size)) {
    if (column.lines.empty()) continue;
    LayoutRegion& region = layout.regions.emplace_back(LayoutRegion{column.lines[0][0].box});
    for (std::vector<Piece>& members : column.lines) {
      layout.set_aside.specks -= members.size();
      std::vector<Rect> boxes;
      Rect box = members[0].box;
      for (const Piece& piece : members) box = box.Union(boxes.emplace_back(piece.box));
      region.box = region.box.Union(box);
      region.lines.push_back({box, Baseline(boxes, column.slope, layout.text_size), std::move(members)});
    }
  }
  if (!sorted.oversize.empty()) layout.warnings.push_back(OversizeWarning(sorted.oversize, frame));
  return layout;
}

}  // namespace glyphd
