// An hOCR, ALTO or PAGE file beside an image is taken for its transcription. Ours end with a checksum of the rest,
// which tells a reading that is still as we wrote it from one that somebody has corrected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <string_view>

#include <pugixml.hpp>

namespace glyphd::ctl {

class SealedXml final : private pugi::xml_writer {
 public:
  // Starts with the XML declaration.
  explicit SealedXml(std::ostream& out);

  void Put(std::string_view markup) { write(markup.data(), markup.size()); }
  void Put(pugi::xml_node element, unsigned depth, unsigned flags = pugi::format_indent);
  // Ends the file.
  void Seal();

 private:
  void write(const void* bytes, std::size_t size) override;

  std::ostream& out_;
  std::uint32_t checksum_ = 0;
};

// False for any other file, and for one that cannot be read.
bool IsUneditedReading(const std::filesystem::path& file);

}  // namespace glyphd::ctl
