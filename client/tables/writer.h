// Writes a job's results glyph by glyph. formats.h lists the formats.
#pragma once

#include <memory>
#include <ostream>

#include "client/tables/answers.h"
#include "client/tables/entry_cache.h"
#include "client/tables/tally.h"

namespace glyphd::ctl {

// Everything here outlives the writer.
struct Destination {
  std::ostream& out;
  const Job& job;
  Entries& entries;  // Holds the labels of each Answers by the time that is written
};

class Writer {
 public:
  virtual ~Writer() = default;

  // In input order. Throws Error (kInvalid) for glyphs that the format cannot hold.
  virtual void Write(const Answers& answers) = 0;
  virtual void Finish(const Tally& /*tally*/) {}
};

std::unique_ptr<Writer> MakeCsvWriter(const Destination& to);
std::unique_ptr<Writer> MakeJsonLinesWriter(const Destination& to);
std::unique_ptr<Writer> MakeArrayWriter(const Destination& to);
std::unique_ptr<Writer> MakeTextWriter(const Destination& to);
std::unique_ptr<Writer> MakeBoxWriter(const Destination& to);
std::unique_ptr<Writer> MakeReportWriter(const Destination& to);
std::unique_ptr<Writer> MakeSheetWriter(const Destination& to);

}  // namespace glyphd::ctl
