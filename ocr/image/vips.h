// libvips, which decodes every image that is not plain black and white.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "ocr/image/samples.h"

namespace glyphd::reader {

// Is given an image's width and height before its pixels are decoded, and throws to refuse it.
using SizeCheck = std::function<void(std::uint64_t, std::uint64_t)>;

// The loader for what libvips passes on to ImageMagick.
inline constexpr const char* kMagickLoader = "magickload_buffer";

struct LoadedImage {
  Samples samples;
  Resolution resolution;
  int orientation = 1;  // As in TIFF and EXIF; not yet applied
};

// `loader` is the name of libvips's operation, and `directory` counts the images of a TIFF file. All the work is done
// on the calling thread. Throws Error (kInvalid) with the library's reason.
LoadedImage LoadWithVips(const std::filesystem::path& path, const char* loader, int directory, const SizeCheck& check);

}  // namespace glyphd::reader
