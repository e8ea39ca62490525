// The formats that hold whole pages, with their regions, lines and words. docs/outputs.md describes them.
#pragma once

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
  virtual void Finish() = 0;
};

// `out` outlives the document.
using MakeDocument = std::unique_ptr<Document> (*)(std::ostream& out, const std::string& library);

std::unique_ptr<Document> MakeHocr(std::ostream& out, const std::string& library);
std::unique_ptr<Document> MakeAlto(std::ostream& out, const std::string& library);
// Refuses a second page.
std::unique_ptr<Document> MakePageXml(std::ostream& out, const std::string& library);
// These two show the page, so they open its file again.
std::unique_ptr<Document> MakePdf(std::ostream& out, const std::string& library);
std::unique_ptr<Document> MakeProof(std::ostream& out, const std::string& library);

}  // namespace glyphd::reader
