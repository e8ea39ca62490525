// What libjpeg's complaints mean. libvips and Poppler pass on only the first, which may be harmless, or none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace glyphd::reader {

// Why some of the image's pixels are lost, or nothing. An image of more than `most_pixels` is not looked into.
std::string LossInJpeg(std::string_view bytes, std::uint64_t most_pixels);

}  // namespace glyphd::reader
