#include "ocr/formats/xml_writer.h"

#include <fmt/core.h>
#include <libxml/xmlwriter.h>

#include <array>
#include <new>
#include <system_error>

#include "ocr/base/quoting.h"
#include "ocr/formats/xml.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

const xmlChar* XmlChars(const char* text) { return reinterpret_cast<const xmlChar*>(text); }

}  // namespace

XmlWriter::XmlWriter(std::ostream& out, bool html) : out_(out), html_(html), writer_(nullptr, xmlFreeTextWriter) {
  const auto write = [](void* writer, const char* bytes, int size) {
    static_cast<XmlWriter*>(writer)->out_.write(bytes, size);
    static_cast<XmlWriter*>(writer)->checksum_.Add({bytes, static_cast<std::size_t>(size)});
    return size;
  };
  StartXml();
  writer_.reset(xmlNewTextWriter(xmlOutputBufferCreateIO(write, nullptr, this, nullptr)));
  if (!writer_) throw std::bad_alloc();
  xmlTextWriterSetIndent(writer_.get(), 1);
  xmlTextWriterStartDocument(writer_.get(), nullptr, "UTF-8", nullptr);
  if (html) xmlTextWriterWriteRaw(writer_.get(), XmlChars("<!DOCTYPE html>\n"));
}

void XmlWriter::Open(const char* name, XmlAttributes attributes) {
  xmlTextWriterStartElement(writer_.get(), XmlChars(name));
  Add(attributes);
}

void XmlWriter::Add(XmlAttributes attributes) {
  for (const auto& [name, value] : attributes) {
    if (!value.empty()) xmlTextWriterWriteAttribute(writer_.get(), XmlChars(name), XmlChars(Printable(value).c_str()));
  }
}

void XmlWriter::AddLines(std::span<const std::string> lines) {
  for (const char* before = ""; const std::string& line : lines) {
    xmlTextWriterWriteString(writer_.get(), XmlChars((std::exchange(before, "\n") + Printable(line)).c_str()));
  }
}

void XmlWriter::Close(int elements) {
  while (elements-- > 0) (html_ ? xmlTextWriterFullEndElement : xmlTextWriterEndElement)(writer_.get());
}

void XmlWriter::Put(const char* name, XmlAttributes attributes, const std::string& text) {
  Open(name, attributes);
  if (!text.empty()) AddLines({&text, 1});
  std::string_view(name) == "meta" ? void(xmlTextWriterEndElement(writer_.get())) : Close();
}

void XmlWriter::Finish() {
  xmlTextWriterEndDocument(writer_.get());
  writer_.reset();
  out_ << checksum_.Line();
}

std::string XmlIds::Take(std::string_view given, std::string_view kind) {
  std::string id = prefix_ + std::string(given);
  bool fit = !given.empty() && xmlValidateNCName(XmlChars(id.c_str()), 0) == 0;
  for (; !fit || !taken_.insert(id).second; fit = true) id = fmt::format("{}{}_{}", prefix_, kind, ++made_);
  return id;
}

std::string XmlPoints(std::span<const Point> outline, const Box& box) {
  const std::array<Point, 4> corners{
      {{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}}};
  std::string text;
  for (const Point point : outline.empty() ? corners : outline)
    text += fmt::format("{}{},{}", text.empty() ? "" : " ", point.x, point.y);
  return text;
}

std::string XmlConfidence(float confidence) { return fmt::format("{:.3f}", confidence); }

std::string ImageNameIn(const std::filesystem::path& file, const Page& page) {
  namespace fs = std::filesystem;
  const fs::path image = page.source;
  std::error_code error;
  if (file.empty() || image.empty()) return image;
  const fs::path way =
      fs::proximate(fs::absolute(image, error).parent_path(), fs::absolute(file, error).parent_path(), error);
  return error ? image : (way / image.filename()).lexically_normal();
}

std::vector<Region> ParagraphsOf(const Region& region) {
  std::vector<Region> paragraphs;
  for (const Line& line : region.lines) {
    if (paragraphs.empty() || line.starts_paragraph) paragraphs.push_back({.type = region.type});
    paragraphs.back().lines.push_back(line);
  }
  for (Region& paragraph : paragraphs) paragraph.box = BoxAround(paragraph.lines);
  return paragraphs;
}

}  // namespace glyphd::reader
