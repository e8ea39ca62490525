// Gathers the data of the HTML report; html/report.js shows it.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "client/tables/writer.h"
#include "embedded/kReportBody.h"
#include "embedded/kReportScript.h"
#include "engine/model/model.h"
#include "glyphd/encoder.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/html_file.h"

namespace glyphd::ctl {
namespace {

// Past this many glyphs only the most doubtful are listed, which bounds the page and our memory. All are counted.
constexpr std::size_t kMostListedGlyphs = 100'000;
constexpr std::size_t kListedConfusions = 20;

// A glyph is the more doubtful the nearer its rival comes; one with no match at all comes first.
double Doubt(const Result& best, const Result& rival) {
  if (!best.Matched()) return 2;
  return (best.score + 1.0) / (rival.Matched() ? rival.score + 1.0 : kLoosestBound + 1.0);
}

class ReportWriter final : public TableWriter {
 public:
  explicit ReportWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph, ++glyphs_) {
      const Result best = answers.At(glyph);
      const Result rival = answers.At(glyph, 1);
      if (best.Matched()) Count(best, answers.Expected(glyph));

      Row row{.doubt = Doubt(best, rival), .number = glyphs_, .ids = {best.id, rival.id}};
      if (rows_.size() == kMostListedGlyphs) {
        if (!MoreDoubtful(row, rows_.front())) continue;
        std::ranges::pop_heap(rows_, MoreDoubtful);
        rows_.pop_back();
      }
      row.json = RowJson(answers, glyph);
      rows_.push_back(std::move(row));
      std::ranges::push_heap(rows_, MoreDoubtful);
    }
  }

  void Finish(const Tally& tally) override {
    std::string text;
    Put(text, R"({"library":)", JsonString(to_.job.library), R"(,"size":)", to_.job.description.size,
        R"(,"fingerprint":)", JsonString(to_.job.description.fingerprint), R"(,"glyphs":)", tally.requests,
        R"(,"matched":)", tally.matched, R"(,"judged":)", tally.judged, R"(,"right":)", tally.right);
    Put(text, R"(,"ourEncoder":)", to_.job.description.encoder == kEncoderName ? "true" : "false");
    text += R"(,"confusions":)";
    PutList(text, tally.Confusions(kListedConfusions), [&](const Confusion& each) {
      Put(text, '[', JsonString(each.expected), ',', JsonString(each.found), ',', each.count, ']');
    });
    text += R"(,"histogram":)";
    PutList(text, histogram_, [&](const auto& bar) {
      Put(text, '[', bar.first, ',', bar.second.glyphs, ',', bar.second.judged, ',', bar.second.wrong, ']');
    });
    text += R"(,"sources":)";
    PutList(text, sources_, [&](const std::string& source) { text += JsonString(source); });
    PutTables(text);
    PutEntries(text);

    reader::BeginHtml(to_.out, embedded::kReportBody);
    to_.out << text << R"(,"rows":[)";
    std::ranges::sort_heap(rows_, MoreDoubtful);
    for (const Row& row : rows_) to_.out << (&row == rows_.data() ? "\n" : ",\n") << row.json;
    to_.out << "]}";
    reader::EndHtml(to_.out, embedded::kReportScript);
  }

 private:
  struct Row {
    double doubt;
    std::uint64_t number;
    std::array<std::uint32_t, 2> ids;
    std::string json;
  };
  struct Bar {
    std::uint64_t glyphs = 0;
    std::uint64_t judged = 0;
    std::uint64_t wrong = 0;
  };

  static bool MoreDoubtful(const Row& left, const Row& right) {
    return left.doubt != right.doubt ? left.doubt > right.doubt : left.number < right.number;
  }

  void Count(const Result& best, std::string_view expected) {
    Bar& bar = histogram_[best.score];
    ++bar.glyphs;
    if (expected.empty()) return;
    ++bar.judged;
    bar.wrong += expected == to_.entries.Label(best.id) ? 0 : 1;
  }

  // [number, source, glyph, [page, box...] or null, id, score, rival's id, rival's score, expected, record, picture]
  std::string RowJson(const Answers& answers, std::size_t glyph) {
    const Chunk& chunk = answers.chunk;
    if (sources_.empty() || sources_.back() != chunk.source) sources_.push_back(chunk.source);
    std::string json;
    Put(json, '[', glyphs_, ',', sources_.size() - 1, ',', chunk.first + glyph, ',');
    if (chunk.places.empty()) {
      json += "null";
    } else {
      Put(json, '[', chunk.places[glyph].page, ',');
      PutBox(json, chunk.places[glyph].box);
      json += ']';
    }
    for (const Result& result : {answers.At(glyph), answers.At(glyph, 1)}) {
      Put(json, ',', result.Matched() ? std::int64_t{result.id} : -1, ',', result.score);
    }
    Put(json, ',', JsonString(answers.Expected(glyph)), ',', reader::PackRecord(chunk.records[glyph]), ',',
        chunk.crops.empty() ? "null" : PackPicture(chunk.records[glyph], chunk.crops[glyph]), ']');
    return json;
  }

  void PutTables(std::string& text) const {
    const auto model = Model::Parse(to_.job.description.model);
    text += R"(,"cellCosts":)";
    PutList(text, model->tables.cell, [&](const auto& costs) { PutNumbers(text, costs); });
    text += R"(,"metricCosts":)";
    PutList(text, model->tables.metrics, [&](const auto& costs) { PutNumbers(text, costs); });
  }

  void PutEntries(std::string& text) const {
    std::set<std::uint32_t> named;
    for (const Row& row : rows_) named.insert(row.ids.begin(), row.ids.end());
    named.erase(kNoMatch);
    const std::vector<std::uint32_t> ids(named.begin(), named.end());
    const std::vector<Record> records = to_.entries.FetchRecords(ids);
    auto record = records.begin();
    text += R"(,"entries":)";
    PutList(text, ids, [&](std::uint32_t id) {
      Put(text, '[', id, ',', JsonString(to_.entries.Label(id)), ',', reader::PackRecord(*record++), ']');
    });
  }

  Destination to_;
  std::uint64_t glyphs_ = 0;
  std::vector<Row> rows_;  // A heap, with the least doubtful in front
  std::vector<std::string> sources_;
  std::map<std::uint16_t, Bar> histogram_;
};

}  // namespace

std::unique_ptr<TableWriter> MakeReportWriter(const Destination& to) { return std::make_unique<ReportWriter>(to); }

}  // namespace glyphd::ctl
