#include "ocr/formats/checksum.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>

namespace glyphd::reader {

void Checksum::Add(std::string_view bytes) {
  checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string Checksum::Line() const { return fmt::format("<!-- As glyphd read it: {:08x} -->\n", checksum_); }

bool IsUneditedReading(const std::filesystem::path& file) {
  constexpr std::streamsize kBlockBytes = 64 << 10;
  Checksum checksum;
  std::string last = checksum.Line();
  std::ifstream in(file, std::ios::binary);
  std::streamsize left = in.seekg(-std::ssize(last), std::ios::end).tellg();
  if (!in.read(last.data(), std::ssize(last)) || !last.ends_with(" -->\n")) return false;
  std::string block(kBlockBytes, '\0');
  for (in.seekg(0); left > 0 && in.read(block.data(), std::min(left, kBlockBytes)); left -= in.gcount()) {
    checksum.Add({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  return last == checksum.Line();
}

}  // namespace glyphd::reader
