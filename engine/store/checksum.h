// The CRC-32 of zlib, gzip and PNG.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace glyphd {

inline std::uint32_t Checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace glyphd
