#include "client/read/image/page_file.h"

#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include "client/read/image/binarise.h"

namespace glyphd {
namespace {

Scan ScanOfImage(Image image, Resolution resolution) {
  constexpr int kTellingPalePlaces = 4;
  auto [ink, pale_places] = Binarise(std::move(image));
  Scan scan{std::move(ink), resolution};
  if (pale_places >= kTellingPalePlaces) {
    scan.warnings.push_back(fmt::format(
        "marks in {} places are too pale beside the rest to be read; if they are text, darken them", pale_places));
  }
  return scan;
}

}  // namespace

Scan ScanOf(Picture grey, Resolution resolution) {
  Image image = OwnImage(pixCreate(grey.width, grey.height, 8));
  for (std::ptrdiff_t y = 0; y < grey.height; ++y) {
    l_uint32* row = pixGetData(image.get()) + y * pixGetWpl(image.get());
    for (int x = 0; x < grey.width; ++x) SET_DATA_BYTE(row, x, grey.pixels[y * grey.width + x]);
  }
  grey = {};
  return ScanOfImage(std::move(image), resolution);
}

PageFile::PageFile(std::filesystem::path path, const ReadOptions& options)
    : path_(std::move(path)), max_pixels_(options.max_pixels), pages_(ListImagePages(path_)) {}

std::string PageFile::Prefix(std::size_t index) const {
  return pages_.size() > 1 ? fmt::format("page {}: ", Number(index)) : "";
}

Scan PageFile::Read(std::size_t index) const { return ScanOfImage(DecodeImage(path_, pages_[index], max_pixels_), {}); }

}  // namespace glyphd
