// Writes XML that ends with its checksum.
#pragma once

#include <cstddef>
#include <ostream>
#include <string_view>

#include <pugixml.hpp>

#include "ocr/formats/checksum.h"

namespace glyphd::reader {

class XmlFile final : private pugi::xml_writer {
 public:
  // Starts with the XML declaration.
  explicit XmlFile(std::ostream& out);

  void Put(std::string_view markup) { write(markup.data(), markup.size()); }
  void Put(pugi::xml_node element, unsigned depth, unsigned flags = pugi::format_indent);
  // Ends the file.
  void End();

 private:
  void write(const void* bytes, std::size_t size) override;

  std::ostream& out_;
  Checksum checksum_;
};

}  // namespace glyphd::reader
