#include "ocr/layout/scan.h"

#include <leptonica/allheaders.h>

#include <cmath>

#include "ocr/layout/binarise.h"
#include "ocr/layout/words.h"

namespace glyphd::reader {

Box Scan::Extent() const { return {0, 0, pixGetWidth(ink.get()) / enlargement, pixGetHeight(ink.get()) / enlargement}; }

Scan ScanOf(GreyPage page) {
  constexpr double kSmallestText = 18;  // In pixels. Smaller letters lose their shapes to the pixel grid
  constexpr std::size_t kFewestToThreshold = 8;
  constexpr std::size_t kFewestPaleLetters = 20;
  constexpr double kMostEnlargement = 3;
  constexpr double kMostEnlargedPixels = 64e6;
  Binarised rough = Binarise(std::move(page.image));
  const Components components(*rough.ink);
  Scan scan{std::move(rough.ink), page.resolution, std::move(page.warnings), components.Digest()};
  const auto warn = [&](const char* text) { scan.warnings.push_back({Notice::Kind::kInk, text}); };
  if (rough.shows_through)
    warn("faint marks were taken to show through from the other side; if they are text, darken them");
  if (rough.grey.pixels.empty()) return scan;
  const Words words = FindWords(components);
  const double size = TextSize(components, words.letters);
  std::vector<Box> letters;
  for (int at = 0; const Component& piece : components.All()) {
    if (words.in_word[at++] ||
        (words.letters.empty() && LooksLikeALetter(piece) && piece.box.Height() >= kLeastBodyHeight * size))
      letters.push_back(piece.box);
  }
  if (letters.size() < kFewestToThreshold || (words.letters.empty() && IsNoisy(components))) return scan;
  const double room = std::sqrt(kMostEnlargedPixels / static_cast<double>(rough.grey.pixels.size()));
  scan.enlargement = std::max(1, static_cast<int>(std::min({std::ceil(kSmallestText / size), room, kMostEnlargement})));
  auto [print, too_pale] = ThresholdLocally(rough.grey, size, letters, scan.enlargement);
  scan.ink = std::move(print);
  if (!rough.shows_through && FindWords(Components(*too_pale)).letters.size() >= kFewestPaleLetters)
    warn(
        "some words are too pale beside the rest to be read; unless they show through from the other side, darken "
        "them");
  return scan;
}

}  // namespace glyphd::reader
