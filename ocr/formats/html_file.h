// What the report, the cluster sheet and the proof share. A page is one file: fixed markup, style and script around its
// data, which is JSON that only the script reads. No text of the user's is ever markup.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "glyphd/page.h"

namespace glyphd::reader {

// The caller writes one JSON object between the two.
void BeginHtml(std::ostream& out, std::string_view body);
void EndHtml(std::ostream& out, std::string_view script);

// Each gives a JSON string of base64, which pages/page.js unpacks.
std::string PackBytes(std::string_view bytes);
// A record's cells, metrics and `known`.
std::string PackRecord(const Record& record);
// The glyph's crop, or else its cells: width, height, how much it is shrunk, bits per pixel and baseline, then the ink,
// high bits first. The baseline is its depth below the top edge plus 128, or 0 if unknown.
std::string PackPicture(const Record& record, const Picture& crop);

}  // namespace glyphd::reader
