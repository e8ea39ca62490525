#include "ocr/layout/scan.h"

#include <fmt/core.h>

#include <utility>

#include "ocr/layout/binarise.h"

namespace glyphd::reader {

Scan ScanOf(GreyPage page) {
  constexpr int kTellingPalePlaces = 4;
  auto [ink, pale_places, faintness] = Binarise(std::move(page.image));
  const auto warn = [&](std::string text) { page.warnings.push_back({Notice::Kind::kInk, std::move(text)}); };
  if (faintness == Faintness::kRead) {
    warn("the print is faint, and may only show through from the other side");
  } else if (faintness == Faintness::kLeftOut) {
    warn("faint marks were taken to show through from the other side; if they are text, darken them");
  } else if (pale_places >= kTellingPalePlaces) {
    warn(fmt::format("marks in {} places are too pale beside the rest to be read; if they are text, darken them",
                     pale_places));
  }
  return {std::move(ink), page.resolution, std::move(page.warnings)};
}

}  // namespace glyphd::reader
