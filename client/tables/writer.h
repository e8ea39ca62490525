// The formats that hold a job's results glyph by glyph. docs/outputs.md describes them.
#pragma once

#include <memory>
#include <ostream>

#include "client/tables/tally.h"
#include "ocr/base/put.h"

namespace glyphd::ctl {

// Everything here outlives the writer.
struct Destination {
  std::ostream& out;
  const Job& job;
  Entries& entries;  // Holds the labels of each Answers by the time that is written
};

class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // In input order.
  virtual void Write(const Answers& answers) = 0;
  virtual void Finish(const Tally& /*tally*/) {}
};

std::unique_ptr<TableWriter> MakeCsvWriter(const Destination& to);
std::unique_ptr<TableWriter> MakeJsonLinesWriter(const Destination& to);
std::unique_ptr<TableWriter> MakeArrayWriter(const Destination& to);
std::unique_ptr<TableWriter> MakeLabelWriter(const Destination& to);
std::unique_ptr<TableWriter> MakeReportWriter(const Destination& to);
std::unique_ptr<TableWriter> MakeSheetWriter(const Destination& to);

// What a format asks of the job.
enum Need : unsigned {
  kNeedsLabels = 1,     // Of the entries that matched
  kNeedsRival = 2,      // The best match under another label
  kNeedsCrops = 4,      // Each glyph's picture
  kNeedsBestMatch = 8,  // It cannot show lists of matches
};

struct TableFormat {
  std::string_view name;
  std::string_view other_name;
  unsigned needs;
  std::unique_ptr<TableWriter> (*make)(const Destination&);
};

inline constexpr std::string_view kTableFormatNames = "csv, jsonl, npy, html";
// The text of glyphs that are on no page.
inline constexpr TableFormat kLabelLines{"txt", "", kNeedsLabels, MakeLabelWriter};
// In either case. Null if there is none.
const TableFormat* TableFormatNamed(std::string_view name);

// The columns that every CSV of glyphs starts with. `source` is the chunk's, as a CSV field.
inline constexpr std::string_view kOriginColumns = "source,page,glyph,left,bottom,right,top";
void PutOrigin(TextBlock& text, std::string_view source, const Chunk& chunk, std::size_t glyph);
// "left,bottom,right,top"
void PutBox(auto& text, const reader::PageBox& box) {
  Put(text, box.left, ',', box.bottom, ',', box.right, ',', box.top);
}

}  // namespace glyphd::ctl
