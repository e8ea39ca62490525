// Several PDFs as one. Runs within WithQpdf.
#pragma once

class QPDF;

namespace glyphd::reader {

// Adds the pages of `other`, its bookmarks, and its layers, each on or off as it was.
void AppendPdf(QPDF& document, QPDF& other);

}  // namespace glyphd::reader
