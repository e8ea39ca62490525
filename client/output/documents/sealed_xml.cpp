#include "client/output/documents/sealed_xml.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace glyphd::ctl {
namespace {

std::uint32_t ExtendChecksum(std::uint32_t checksum, const void* bytes, std::size_t size) {
  return crc32_z(checksum, static_cast<const Bytef*>(bytes), size);
}

std::string SealOf(std::uint32_t checksum) { return fmt::format("<!-- As glyphd read it: {:08x} -->\n", checksum); }

}  // namespace

SealedXml::SealedXml(std::ostream& out) : out_(out) { Put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"); }

void SealedXml::Put(pugi::xml_node element, unsigned depth, unsigned flags) {
  element.print(*this, " ", flags, pugi::encoding_utf8, depth);
}

void SealedXml::Seal() { out_ << SealOf(checksum_); }

void SealedXml::write(const void* bytes, std::size_t size) {
  out_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  checksum_ = ExtendChecksum(checksum_, bytes, size);
}

bool IsUneditedReading(const std::filesystem::path& file) {
  constexpr std::streamsize kBlockBytes = 64 << 10;
  std::string seal = SealOf(0);
  std::ifstream in(file, std::ios::binary);
  std::streamsize left = in.seekg(-std::ssize(seal), std::ios::end).tellg();
  if (!in.read(seal.data(), std::ssize(seal)) || !seal.ends_with(" -->\n")) return false;
  std::uint32_t checksum = 0;
  std::string block(kBlockBytes, '\0');
  for (in.seekg(0); left > 0 && in.read(block.data(), std::min(left, kBlockBytes)); left -= in.gcount()) {
    checksum = ExtendChecksum(checksum, block.data(), in.gcount());
  }
  return seal == SealOf(checksum);
}

}  // namespace glyphd::ctl
