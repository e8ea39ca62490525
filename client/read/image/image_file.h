// Image files: what they hold, and their pixels. Safe from any thread; errors are Error, without the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "client/read/image/image.h"

namespace glyphd {

struct ImagePage {
  int format = 0;  // Leptonica's IFF_ value
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::size_t offset = 0;  // Of its directory in a TIFF file
  int orientation = 1;     // As in TIFF and EXIF; what Leptonica leaves to be applied
  bool lost = false;       // Stands for the pages of a TIFF file that is cut short
};

// `start` is the first bytes of a file.
bool StartsAnImage(std::string_view start);

// At least one. Decodes nothing, and leaves out the thumbnails of a TIFF file.
std::vector<ImagePage> ListImagePages(const std::filesystem::path& path);

// Upright, opaque, without a palette, and of 1 or 8 bits.
Image DecodeImage(const std::filesystem::path& path, const ImagePage& page, std::uint64_t max_pixels);

}  // namespace glyphd
