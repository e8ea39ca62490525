// Writes XML as it comes, for hOCR, ALTO and PAGE. The file ends with a checksum.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <ostream>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "glyphd/page.h"
#include "ocr/formats/checksum.h"

struct _xmlTextWriter;  // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace glyphd::reader {

using XmlAttributes = std::initializer_list<std::pair<const char*, std::string>>;

// Whatever bytes the values and the text hold, they stay text: see Printable. An empty value leaves its attribute out.
class XmlWriter {
 public:
  // `html` is written so that HTML parsers read it alike.
  explicit XmlWriter(std::ostream& out, bool html = false);
  XmlWriter(const XmlWriter&) = delete;
  XmlWriter& operator=(const XmlWriter&) = delete;

  void Open(const char* name, XmlAttributes attributes = {});
  // Both are for the element that was just opened.
  void Add(XmlAttributes attributes);
  void AddLines(std::span<const std::string> lines);
  void Close(int elements = 1);
  // A whole element.
  void Put(const char* name, XmlAttributes attributes = {}, const std::string& text = {});
  // Closes all that is open, and ends the file.
  void Finish();

 private:
  std::ostream& out_;
  Checksum checksum_;
  bool html_;
  std::unique_ptr<_xmlTextWriter, void (*)(_xmlTextWriter*)> writer_;
};

// The ids of one page's regions and lines: those that they were given, where XML allows them.
class XmlIds {
 public:
  explicit XmlIds(int page_in_file) : prefix_(page_in_file > 1 ? "p" + std::to_string(page_in_file) + "_" : "") {}

  std::string Take(std::string_view given, std::string_view kind);

 private:
  std::string prefix_;
  std::set<std::string> taken_;
  int made_ = 0;
};

// "x,y x,y": the outline, or else the corners of the box.
std::string XmlPoints(std::span<const Point> outline, const Box& box = {});
// From 0 to 1.
std::string XmlConfidence(float confidence);
// Other programs look for the image from the folder of the `file` that names it.
std::string ImageNameIn(const std::filesystem::path& file, const Page& page);
// The region, parted where its paragraphs start.
std::vector<Region> ParagraphsOf(const Region& region);

}  // namespace glyphd::reader
