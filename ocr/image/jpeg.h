// JPEG files, through libjpeg. libvips and Poppler pass on only its first complaint, which may be harmless, or none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ocr/image/samples.h"

namespace glyphd::reader {

// Throws Error (kInvalid) if some of its pixels are lost.
LoadedImage LoadJpeg(std::string_view bytes, const SizeCheck& check);

// Why some of the image's pixels are lost, or nothing. An image of more than `most_pixels` is not looked into.
std::string LossInJpeg(std::string_view bytes, std::uint64_t most_pixels);

}  // namespace glyphd::reader
