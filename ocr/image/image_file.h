// Image files: what they hold, and their pixels. Safe from any thread; errors are Error, without the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "ocr/image/vips.h"

namespace glyphd::reader {

enum class Decoder : std::uint8_t {
  kTiff,
  kTiffYCbCr,  // These two are forms that libvips lacks and libtiff has
  kTiffDoubles,
  kPng,
  kJpeg,
  kJpeg2000,
  kWebp,
  kGif,
  kPnm,
  kMagick,
  kLost,  // Stands for the pages of a TIFF file that is cut short
};

struct TiffDirectory {
  int number = 0;  // Among all the file's images, thumbnails too
  std::size_t offset = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Resolution resolution;
  int orientation = 1;
  int end = 0;  // The number of the next page's directory, or one more than the last
};

struct ImagePage {
  Decoder decoder;
  bool bilevel = false;  // Then Leptonica, which keeps 1 bit a pixel, is several times as fast
  std::optional<TiffDirectory> directory;
};

struct DecodedImage {
  Image image;  // Opaque and without a palette: 1 bit, set for black; 8 for grey; 32 for colour
  Resolution resolution;
  int orientation = 1;    // As in TIFF and EXIF; what is still to be applied
  int plain_colours = 0;  // 1 or 3 if the file holds grey or RGB and nothing else
  std::string profile;    // ICC

  void TurnUpright();
};

inline bool SwapsSides(int orientation) { return orientation >= 5 && orientation <= 8; }

// `start` is the first bytes of a file.
bool StartsAnImage(std::string_view start);

// At least one. Decodes nothing.
std::vector<ImagePage> ListImagePages(const std::filesystem::path& path);

DecodedImage DecodeImage(const std::filesystem::path& path, const ImagePage& page, Colour colour,
                         const SizeCheck& check);

}  // namespace glyphd::reader
