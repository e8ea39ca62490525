// Writes XML that ends with a seal.
#pragma once

#include <cstddef>
#include <ostream>
#include <string_view>

#include <pugixml.hpp>

#include "client/read/text/seal.h"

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
  glyphd::Seal seal_;
};

}  // namespace glyphd::ctl
