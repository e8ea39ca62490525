// An hOCR, ALTO or PAGE file beside an image is taken for its transcription. Ours end with a checksum of the rest,
// which tells a reading that is still as we wrote it from one that somebody has corrected.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace glyphd::reader {

class Checksum {
 public:
  void Add(std::string_view bytes);
  // The last line of a file that holds what was added.
  [[nodiscard]] std::string Line() const;

 private:
  std::uint32_t checksum_ = 0;
};

// False for any other file, and for one that cannot be read.
bool IsUneditedReading(const std::filesystem::path& file);

}  // namespace glyphd::reader
