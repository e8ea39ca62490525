// Results as CSV: always a row per glyph.

#include <utility>
#include <vector>

#include "client/tables/writer.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"

namespace glyphd::ctl {
namespace {

class CsvWriter final : public TableWriter {
 public:
  explicit CsvWriter(const Destination& to) : to_(to) {
    Put(text_, kOriginColumns, ",id,label,score");
    switch (to.job.mode) {
      case Mode::kBest:
        text_ += ",rival_id,rival_label,rival_score";
        break;
      case Mode::kTop:
        for (unsigned rank = 2; rank <= to.job.k; ++rank) Put(text_, ",id_", rank, ",label_", rank, ",score_", rank);
        break;
      case Mode::kWithin:
        text_ += ",matches,ids,labels,scores";
        break;
      case Mode::kScores:
        for (const std::uint32_t id : to.job.columns) Put(text_, ",score_of_", id);
        break;
      case Mode::kLearn:
        text_ += ",added";
        break;
    }
    to_.out << text_.Take() << ",expected,confidence,line,word\n";
  }

  void Write(const Answers& answers) override {
    constexpr std::size_t kBlockBytes = 64 << 10;  // It stays in the processor's cache
    const std::string source = CsvField(ValidUtf8(answers.chunk.source));
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      PutOrigin(text_, source, answers.chunk, glyph);
      const Result best = answers.At(glyph);
      answers.typed.contains(glyph) ? Put(text_, ",,", CsvField(answers.typed.at(glyph)), ',') : PutMatch(best);
      if (!best.Matched()) Put(text_, best.score);
      PutRest(answers, glyph);
      text_ += ',';
      if (!answers.Expected(glyph).empty()) text_ += CsvField(answers.Expected(glyph));
      if (answers.chunk.places.empty()) {
        text_ += ",,,\n";
      } else {
        const Place& place = answers.chunk.places[glyph];
        text_ += ',';
        if (to_.job.confident) PutShare(text_, place.confidence);
        Put(text_, ',', place.line, ',', place.word, '\n');
      }
      if (text_.size() >= kBlockBytes || glyph + 1 == answers.size()) to_.out << text_.Take();
    }
  }

 private:
  void PutMatch(const Result& result) {
    if (!result.Matched()) {
      text_ += ",,,";
      return;
    }
    auto& [id, fields] = recent_[result.id % recent_.size()];
    if (std::exchange(id, result.id) != result.id) {
      fields.clear();
      Put(fields, ',', id, ',', CsvField(to_.entries.Label(id)), ',');
    }
    Put(text_, fields, result.score);
  }

  void PutRest(const Answers& answers, std::size_t glyph) {
    const std::size_t columns = to_.job.columns.size();
    switch (to_.job.mode) {
      case Mode::kBest:
      case Mode::kTop:
        for (unsigned rank = 1; rank < to_.job.k; ++rank) PutMatch(answers.At(glyph, rank));
        break;
      case Mode::kWithin:
        PutLists(answers.Of(glyph));
        break;
      case Mode::kScores:
        for (const unsigned score : std::span(answers.scores).subspan(glyph * columns, columns)) Put(text_, ',', score);
        break;
      case Mode::kLearn:
        text_ += answers.Added(glyph) ? ",1" : ",0";
        break;
    }
  }

  void PutLists(std::span<const Result> matches) {
    std::string ids;
    std::string labels;
    std::string scores;
    PutList(ids, matches, [&](const Result& match) { Put(ids, match.id); });
    PutList(labels, matches, [&](const Result& match) { labels += JsonString(to_.entries.Label(match.id)); });
    PutList(scores, matches, [&](const Result& match) { Put(scores, match.score); });
    Put(text_, ',', matches.size(), ',', CsvField(ids), ',', CsvField(labels), ',', CsvField(scores));
  }

  Destination to_;
  TextBlock text_;
  std::vector<std::pair<std::uint32_t, std::string>> recent_{8192, {kNoMatch, ""}};  // ",id,label," of some ids
};

}  // namespace

std::unique_ptr<TableWriter> MakeCsvWriter(const Destination& to) { return std::make_unique<CsvWriter>(to); }

}  // namespace glyphd::ctl
