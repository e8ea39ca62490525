#include "client/read/image/grey.h"

#include <leptonica/allheaders.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

namespace glyphd {
namespace {

std::span<const l_uint32> ImageWords(Pix& image) {
  return {pixGetData(&image), static_cast<std::size_t>(pixGetWpl(&image)) * pixGetHeight(&image)};
}

unsigned Luminance(l_uint32 rgba) {
  return (77 * (rgba >> 24U) + 150 * (rgba >> 16U & 255U) + 29 * (rgba >> 8U & 255U) + 128) >> 8U;
}

// `grey_of(row, x)` gives each pixel.
template <typename Function>
Image MapToGrey(Pix& image, Function grey_of) {
  const int width = pixGetWidth(&image);
  Image grey = OwnImage(pixCreate(width, pixGetHeight(&image), 8));
  for (std::ptrdiff_t y = 0; y < pixGetHeight(&image); ++y) {
    const l_uint32* from = pixGetData(&image) + y * pixGetWpl(&image);
    l_uint32* to = pixGetData(grey.get()) + y * pixGetWpl(grey.get());
    for (int x = 0; x < width; ++x) SET_DATA_BYTE(to, x, grey_of(from, x));
  }
  return grey;
}

// White, unless all that shows is light and would vanish on it.
unsigned Backdrop(Pix& image) {
  const auto dark = [](l_uint32 rgba) { return (rgba & 255U) >= 128 && Luminance(rgba) < 160; };
  const auto shows = [](l_uint32 rgba) { return (rgba & 255U) >= 128; };
  return std::ranges::any_of(ImageWords(image), shows) && std::ranges::none_of(ImageWords(image), dark) ? 0 : 255;
}

// Scanners put 10 or 12 bits into 16 without scaling them.
Image SixteenBitsToGrey(Pix& image) {
  l_uint32 largest = 0;
  pixGetMaxValueInRect(&image, nullptr, &largest, nullptr, nullptr);
  const int bits = static_cast<int>(std::bit_width(largest));
  const int shift = bits > 14 ? 8 : std::max(bits - 8, 0);
  return MapToGrey(image, [shift](const l_uint32* row, int x) { return GET_DATA_TWO_BYTES(row, x) >> shift; });
}

}  // namespace

Image ToGrey(Image image) {
  if (pixGetColormap(image.get()) != nullptr) {
    image = OwnImage(pixRemoveColormap(image.get(), REMOVE_CMAP_BASED_ON_SRC));
  }
  const int depth = pixGetDepth(image.get());
  if (depth == 1 || depth == 8) return image;
  if (depth == 16) return SixteenBitsToGrey(*image);
  if (depth != 32) return OwnImage(pixConvertTo8(image.get(), 0));
  if (pixGetSpp(image.get()) != 4) {
    return MapToGrey(*image, [](const l_uint32* row, int x) { return Luminance(row[x]); });
  }
  return MapToGrey(*image, [backdrop = Backdrop(*image)](const l_uint32* row, int x) {
    const unsigned alpha = row[x] & 255U;
    return (Luminance(row[x]) * alpha + backdrop * (255 - alpha) + 127) / 255;
  });
}

}  // namespace glyphd
