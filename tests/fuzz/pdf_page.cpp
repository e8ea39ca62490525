// Any bytes, as the content of a page of a PDF and of a form on it, are surveyed and lose their text, or throw.
#include <cstdint>
#include <exception>
#include <string>

#include "ocr/image/pdf_grid.h"
#include "ocr/image/qpdf.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  QPDF document;
  document.setSuppressWarnings(true);
  document.emptyPDF();
  const auto stream = [&](const std::string& keys, const std::string& bytes) {
    QPDFObjectHandle object = QPDFObjectHandle::newStream(&document, bytes);
    object.replaceDict(QPDFObjectHandle::parse(keys));
    return object;
  };
  const std::string content(reinterpret_cast<const char*>(data), size);
  QPDFObjectHandle keys = QPDFObjectHandle::parse("<</Type/Page/MediaBox[0 0 90 60]/Resources<</XObject<<>>>>>>");
  QPDFObjectHandle objects = keys.getKey("/Resources").getKey("/XObject");
  objects.replaceKey("/Scan", stream("<</Subtype/Image/Width 900/Height 600>>", ""));
  objects.replaceKey("/Form", stream("<</Subtype/Form/Matrix[0 1 1 0 0 0]>>", content));
  keys.replaceKey("/Contents", stream("<<>>", content));
  QPDFPageObjectHelper page(document.makeIndirectObject(keys));
  try {
    namespace reader = glyphd::reader;
    const reader::PageContent found = reader::SurveyPage(page);
    const reader::PdfGrid grid = reader::ChooseGrid(page, found);
    glyphd::Require(grid.width > 0 && grid.height > 0 && grid.resolution.x >= 0, "the page has no pixels");
    reader::RemoveText(page, 1);
  } catch (const std::exception& error) {
    glyphd::Require(*error.what() != '\0', "the error names no cause");
  }
  return 0;
}
