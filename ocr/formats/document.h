// The formats that hold whole pages, with their regions, lines and words. docs/outputs.md describes them.
#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>

#include "glyphd/page.h"

namespace glyphd::reader {

// Writes pages as they come, so memory does not grow with their number. Both members may throw Error.
class Document {
 public:
  virtual ~Document() = default;

  virtual void Add(const Page& page) = 0;
  virtual void Finish() {}
};

struct Destination {
  std::filesystem::path file;  // Where the stream ends up; empty if in no file
  std::string library;
};

// `out` outlives the document.
using MakeDocument = std::unique_ptr<Document> (*)(std::ostream& out, const Destination& to);

std::unique_ptr<Document> MakeText(std::ostream& out, const Destination& to);
std::unique_ptr<Document> MakeBoxes(std::ostream& out, const Destination& to);
std::unique_ptr<Document> MakeHocr(std::ostream& out, const Destination& to);
std::unique_ptr<Document> MakeAlto(std::ostream& out, const Destination& to);
// Refuses a second page.
std::unique_ptr<Document> MakePageXml(std::ostream& out, const Destination& to);
// These two show the page, so they open its file again.
std::unique_ptr<Document> MakePdf(std::ostream& out, const Destination& to);
std::unique_ptr<Document> MakeProof(std::ostream& out, const Destination& to);

struct PageFormat {
  std::string_view name;
  std::string_view extension;         // Of the files that we name
  std::string_view shared_extension;  // Means this format only after its name, as in book.alto.xml, or if it is wanted
  MakeDocument make;
};

inline constexpr std::string_view kPageFormatNames = "txt, box, hocr, alto, page, pdf and proof";

// Both give null if there is none. `wanted`, which may be null, settles it for book.xml.
const PageFormat* PageFormatNamed(std::string_view name);
const PageFormat* PageFormatOfFile(const std::filesystem::path& file, const PageFormat* wanted);

}  // namespace glyphd::reader
