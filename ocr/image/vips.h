// libvips, which decodes every image that is not plain black and white.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "ocr/image/samples.h"

namespace glyphd::reader {

inline constexpr std::uint64_t kUsualMostPixels = 200'000'000;

// Is given an image's width and height before its pixels are decoded, and throws to refuse it.
using SizeCheck = std::function<void(std::uint64_t, std::uint64_t)>;

// The loader for what libvips passes on to ImageMagick.
inline constexpr const char* kMagickLoader = "magickload_buffer";
inline constexpr const char* kJpegLoader = "jpegload_source";
inline constexpr const char* kJpeg2000Loader = "jp2kload_source";

struct LoadedImage {
  Samples samples;
  Resolution resolution;
  int orientation = 1;    // As in TIFF and EXIF; not yet applied
  bool has_unit = false;  // Of a JPEG or WebP file: its resolution is more than an aspect ratio
  std::string profile;    // ICC
};

// The first image of a file's `bytes`. `loader` is the name of libvips's operation. All the work is done on the calling
// thread. Throws Error (kInvalid) with the library's reason.
LoadedImage LoadWithVips(std::string_view bytes, const char* loader, const SizeCheck& check);

}  // namespace glyphd::reader
