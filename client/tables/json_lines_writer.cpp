// Results as JSON Lines: an object per glyph.
#include "client/tables/writer.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"

namespace glyphd::ctl {
namespace {

class JsonLinesWriter final : public TableWriter {
 public:
  explicit JsonLinesWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    const Chunk& chunk = answers.chunk;
    const std::string source = JsonString(chunk.source);
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      Put(text_, R"({"source":)", source, R"(,"glyph":)", chunk.first + glyph);
      if (chunk.places.empty()) {
        text_ += R"(,"page":null,"box":null,)";
      } else {
        Put(text_, R"(,"page":)", chunk.places[glyph].page, R"(,"box":[)");
        PutBox(text_, chunk.places[glyph].box);
        text_ += "],";
      }
      PutMatch(answers.At(glyph), "", answers.typed.contains(glyph) ? JsonString(answers.typed.at(glyph)) : "null");
      PutRest(answers, glyph);
      if (!answers.Expected(glyph).empty()) Put(text_, R"(,"expected":)", JsonString(answers.Expected(glyph)));
      if (!chunk.places.empty()) {
        const Place& place = chunk.places[glyph];
        text_ += R"(,"confidence":)";
        to_.job.confident ? PutShare(text_, place.confidence) : Put(text_, "null");
        Put(text_, R"(,"line":)", place.line, R"(,"word":)", place.word);
      }
      text_ += "}\n";
    }
    to_.out << text_.Take();
  }

 private:
  void PutMatch(const Result& result, std::string_view prefix, const std::string& unmatched_label = "null") {
    Put(text_, '"', prefix, R"(id":)");
    result.Matched() ? Put(text_, result.id) : Put(text_, "null");
    Put(text_, ",\"", prefix, R"(label":)",
        result.Matched() ? JsonString(to_.entries.Label(result.id)) : unmatched_label);
    Put(text_, ",\"", prefix, R"(score":)");
    result.Matched() || prefix.empty() ? Put(text_, result.score) : Put(text_, "null");
  }

  void PutRest(const Answers& answers, std::size_t glyph) {
    const std::size_t columns = to_.job.columns.size();
    switch (to_.job.mode) {
      case Mode::kBest:
        text_ += ',';
        PutMatch(answers.At(glyph, 1), "rival_");
        break;
      case Mode::kTop:
      case Mode::kWithin:
        text_ += R"(,"matches":)";
        PutMatches(answers.Of(glyph));
        break;
      case Mode::kScores:
        text_ += R"(,"scores":)";
        PutNumbers(text_, std::span(answers.scores).subspan(glyph * columns, columns));
        break;
      case Mode::kLearn:
        Put(text_, R"(,"added":)", answers.Added(glyph) ? "true" : "false");
        break;
    }
  }

  void PutMatches(std::span<const Result> list) {
    while (!list.empty() && !list.back().Matched()) list = list.first(list.size() - 1);
    PutList(text_, list, [&](const Result& match) {
      text_ += '{';
      PutMatch(match, "");
      text_ += '}';
    });
  }

  Destination to_;
  TextBlock text_;
};

}  // namespace

std::unique_ptr<TableWriter> MakeJsonLinesWriter(const Destination& to) {
  return std::make_unique<JsonLinesWriter>(to);
}

}  // namespace glyphd::ctl
