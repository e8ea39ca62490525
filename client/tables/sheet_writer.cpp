// Gathers the data of the cluster sheet; html/sheet.js shows it.
#include <algorithm>
#include <map>
#include <random>

#include "client/tables/word_picture.h"
#include "client/tables/writer.h"
#include "embedded/kSheetBody.h"
#include "embedded/kSheetScript.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/html_file.h"
#include "ocr/image/picture.h"

namespace glyphd::ctl {
namespace {

constexpr std::size_t kSamplesPerCluster = 10;

// A glyph of a page is [PNG of its word, the word's width, its own left, its own right].
std::string PackSample(const Chunk& chunk, std::size_t glyph) {
  constexpr int kGreys = 8;
  if (chunk.places.empty())
    return PackPicture(chunk.records[glyph], chunk.crops.empty() ? reader::Picture() : chunk.crops[glyph]);
  const WordPicture word = PaintInWord(chunk, glyph);
  std::string json;
  Put(json, '[', reader::PackBytes(ToPng(word.picture, kGreys)), ',', word.picture.width, ',', word.left, ',',
      word.right, ']');
  return json;
}

class SheetWriter final : public TableWriter {
 public:
  explicit SheetWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      const Result result = answers.At(glyph);
      Cluster& cluster = clusters_[result.id];
      // Reservoir sampling: each member so far has the same chance of being shown.
      if (const std::uint64_t place = random_() % ++cluster.glyphs; cluster.samples.size() < kSamplesPerCluster) {
        cluster.samples.push_back(PackSample(answers.chunk, glyph));
      } else if (place < kSamplesPerCluster) {
        cluster.samples[place] = PackSample(answers.chunk, glyph);
      }
      if (!answers.Added(glyph) && result.score > cluster.farthest_score) {
        cluster.farthest_score = result.score;
        cluster.farthest = PackSample(answers.chunk, glyph);
      }
    }
  }

  void Finish(const Tally& tally) override {
    std::vector<std::pair<std::uint32_t, Cluster>> commonest(std::move_iterator(clusters_.begin()),
                                                             std::move_iterator(clusters_.end()));
    std::ranges::sort(commonest, [](const auto& one, const auto& other) {
      return std::pair(other.second.glyphs, one.first) < std::pair(one.second.glyphs, other.first);
    });

    std::string text;
    Put(text, R"({"library":)", JsonString(to_.job.library), R"(,"fingerprint":)",
        JsonString(to_.job.description.fingerprint), R"(,"glyphs":)", tally.requests, R"(,"notALetter":)",
        JsonString(reader::kNotALetter), R"(,"clusters":)");
    // [id, glyphs, label, [pictures], the farthest member's picture where the samples are not all there is]
    PutList(text, commonest, [&](const auto& each) {
      const auto& [id, cluster] = each;
      Put(text, "\n[", id, ',', cluster.glyphs, ',', JsonString(to_.entries.Label(id)), ',');
      PutList(text, cluster.samples, [&](const std::string& picture) { text += picture; });
      Put(text, ',', cluster.glyphs > kSamplesPerCluster ? cluster.farthest : "null", ']');
    });
    reader::BeginHtml(to_.out, embedded::kSheetBody);
    to_.out << text << '}';
    reader::EndHtml(to_.out, embedded::kSheetScript);
  }

 private:
  struct Cluster {
    std::uint64_t glyphs = 0;
    std::vector<std::string> samples;
    std::string farthest;
    int farthest_score = -1;
  };

  Destination to_;
  std::map<std::uint32_t, Cluster> clusters_;
  std::mt19937_64 random_;  // With its fixed default seed, so that one input gives one sheet
};

}  // namespace

std::unique_ptr<TableWriter> MakeSheetWriter(const Destination& to) { return std::make_unique<SheetWriter>(to); }

}  // namespace glyphd::ctl
