// Results as .npy.
#include "client/tables/writer.h"
#include "proto/npy.h"

namespace glyphd::ctl {
namespace {

// Lists of matches differ in length, so each match names its request.
struct NumberedMatch {
  std::uint64_t request;
  Result result;
};
constexpr std::string_view kNpyNumberedMatch =
    "[('request', '<u8'), ('id', '<u4'), ('score', '<u2'), ('reserved', '<u2')]";

NpyWriter OpenArray(const Destination& to) {
  if (to.job.mode == Mode::kTop) return {to.out, kNpyResult, {to.job.k}};
  if (to.job.mode == Mode::kScores) return {to.out, kNpyUint16, {to.job.columns.size()}};
  return {to.out, to.job.mode == Mode::kWithin ? kNpyNumberedMatch : kNpyResult};
}

class ArrayWriter final : public TableWriter {
 public:
  explicit ArrayWriter(const Destination& to) : job_(to.job), array_(OpenArray(to)) {}

  void Write(const Answers& answers) override {
    if (job_.mode == Mode::kScores) {
      Append(answers.scores, answers.size());
    } else if (job_.mode == Mode::kWithin) {
      std::vector<NumberedMatch> matches;
      for (std::size_t glyph = 0; glyph < answers.size(); ++glyph, ++requests_) {
        for (const Result& match : answers.Of(glyph)) matches.push_back({requests_, match});
      }
      Append(matches, matches.size());
    } else if (job_.mode == Mode::kBest && job_.k > 1) {  // Another output wants the rivals.
      std::vector<Result> best(answers.size());
      for (std::size_t glyph = 0; glyph < best.size(); ++glyph) best[glyph] = answers.At(glyph);
      Append(best, best.size());
    } else {
      Append(answers.results, answers.size());
    }
  }

  void Finish(const Tally& /*tally*/) override { array_.Finish(); }

 private:
  template <class Item>
  void Append(const std::vector<Item>& items, std::size_t rows) {
    array_.Append(std::as_bytes(std::span(items)), rows);
  }

  const Job& job_;
  NpyWriter array_;
  std::uint64_t requests_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> MakeArrayWriter(const Destination& to) { return std::make_unique<ArrayWriter>(to); }

}  // namespace glyphd::ctl
