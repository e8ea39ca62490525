// libvips, which decodes every image that is neither a JPEG nor plain black and white.
#pragma once

#include <cstdint>
#include <string_view>

#include "ocr/image/samples.h"

namespace glyphd::reader {

inline constexpr std::uint64_t kUsualMostPixels = 200'000'000;

// The loader for what libvips passes on to ImageMagick.
inline constexpr const char* kMagickLoader = "magickload_buffer";
inline constexpr const char* kJpeg2000Loader = "jp2kload_source";

// The first image of a file's `bytes`. `loader` is the name of libvips's operation. All the work is done on the calling
// thread. Throws Error (kInvalid) with the library's reason.
LoadedImage LoadWithVips(std::string_view bytes, const char* loader, const SizeCheck& check);

}  // namespace glyphd::reader
