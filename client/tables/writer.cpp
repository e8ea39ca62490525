#include "client/tables/writer.h"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>

#include "ocr/base/put.h"
#include "ocr/base/quoting.h"

namespace glyphd::ctl {
namespace {

class LabelWriter final : public TableWriter {
 public:
  explicit LabelWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      const std::string_view label = to_.entries.Label(answers.At(glyph).id);
      if (label != reader::kNotALetter) to_.out << Printable(label.empty() ? reader::kUnread : label) << '\n';
    }
  }

 private:
  Destination to_;
};

std::unique_ptr<TableWriter> MakeReportOrSheet(const Destination& to) {
  return to.job.mode == Mode::kLearn ? MakeSheetWriter(to) : MakeReportWriter(to);
}

}  // namespace

std::unique_ptr<TableWriter> MakeLabelWriter(const Destination& to) { return std::make_unique<LabelWriter>(to); }

const TableFormat* TableFormatNamed(std::string_view name) {
  static constexpr std::array kFormats{
      TableFormat{"csv", "csv", kNeedsLabels | kNeedsRival, MakeCsvWriter},
      TableFormat{"jsonl", "ndjson", kNeedsLabels | kNeedsRival, MakeJsonLinesWriter},
      TableFormat{"npy", "npy", 0, MakeArrayWriter},
      TableFormat{"html", "htm", kNeedsLabels | kNeedsRival | kNeedsCrops | kNeedsBestMatch, MakeReportOrSheet},
  };
  const auto* found = std::ranges::find_if(kFormats, [&](const TableFormat& each) {
    return boost::iequals(each.name, name) || boost::iequals(each.other_name, name);
  });
  return found == kFormats.end() ? nullptr : found;
}

void PutOrigin(TextBlock& text, std::string_view source, const Chunk& chunk, std::size_t glyph) {
  if (chunk.places.empty()) {
    Put(text, source, ",,", chunk.first + glyph, ",,,,");
  } else {
    Put(text, source, ',', chunk.places[glyph].page, ',', chunk.first + glyph, ',');
    PutBox(text, chunk.places[glyph].box);
  }
}

}  // namespace glyphd::ctl
