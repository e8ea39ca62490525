#include "ocr/formats/xml_file.h"

namespace glyphd::reader {

XmlFile::XmlFile(std::ostream& out) : out_(out) { Put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"); }

void XmlFile::Put(pugi::xml_node element, unsigned depth, unsigned flags) {
  element.print(*this, " ", flags, pugi::encoding_utf8, depth);
}

void XmlFile::End() { out_ << checksum_.Line(); }

void XmlFile::write(const void* bytes, std::size_t size) {
  out_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  checksum_.Add({static_cast<const char*>(bytes), size});
}

}  // namespace glyphd::reader
