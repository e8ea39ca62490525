#include "client/output/documents/sealed_xml.h"

namespace glyphd::ctl {

SealedXml::SealedXml(std::ostream& out) : out_(out) { Put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"); }

void SealedXml::Put(pugi::xml_node element, unsigned depth, unsigned flags) {
  element.print(*this, " ", flags, pugi::encoding_utf8, depth);
}

void SealedXml::Seal() { out_ << seal_.Line(); }

void SealedXml::write(const void* bytes, std::size_t size) {
  out_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  seal_.Add({static_cast<const char*>(bytes), size});
}

}  // namespace glyphd::ctl
