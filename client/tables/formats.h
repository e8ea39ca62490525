// The one table of the formats that a job's results are written in. docs/outputs.md describes them.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "client/tables/writer.h"
#include "ocr/formats/document.h"

namespace glyphd::ctl {

// What a format asks of the job.
enum Need : unsigned {
  kNeedsLabels = 1,     // Of the entries that matched
  kNeedsRival = 2,      // The best match under another label
  kNeedsCrops = 4,      // Each glyph's picture
  kNeedsBestMatch = 8,  // It cannot show lists of matches
  kNeedsFile = 16,      // It goes back to finish its header, so a stream will not do
};

struct Format {
  std::string_view name;
  std::string_view other_name;
  std::string_view extension;         // Of the files that we name
  std::string_view shared_extension;  // Means this format only after its name, as in book.alto.xml, or with --format
  unsigned needs = 0;
  // One of the two. A document needs whole pages, blank ones too.
  std::unique_ptr<Writer> (*make_writer)(const Destination&) = nullptr;
  MakeDocument make_document = nullptr;

  [[nodiscard]] bool Needs(Need need) const { return (needs & need) != 0; }
};

// "csv, jsonl and so on", for messages.
std::string FormatNames();

// From a name such as "csv", in either case. Null if there is none.
const Format* FormatNamed(std::string_view name);
// From a file's name such as book.csv or book.alto.xml. `wanted`, which may be null, settles it for book.xml.
const Format* FormatOfFile(const std::filesystem::path& file, const Format* wanted);

}  // namespace glyphd::ctl
