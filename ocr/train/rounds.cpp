#include "ocr/train/rounds.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ocr/base/parallel.h"
#include "ocr/recognise/page_search.h"
#include "ocr/train/placing.h"

namespace glyphd::reader {
namespace {

constexpr std::string_view kUnread = "\uFFFD";
constexpr int kRounds = 9;

// A shape is new to its label beyond so many usual distances, within these limits.
constexpr float kUnknownRatio = 2;
constexpr float kLeastUnknown = 18;
constexpr float kMostUnknown = 24;
constexpr float kReachRatio = 0.85F;  // Of that distance: the reach of a centre

constexpr float kLeastLigatureShare = 0.5F;
constexpr std::size_t kFewestLigatures = 3;
constexpr float kClashRatio = 1.5F;

// Calls take(label, candidate) for each few letters that the alignment cut out of one piece of ink.
template <class Take>
void ForEachCutGroup(const Lattice& lattice, const AlignedLine& line, Take take) {
  const std::vector<Pairing>& pairings = line.alignment.pairings;
  for (std::size_t first = 0; first < pairings.size(); ++first) {
    if (!line.sure[first]) continue;
    const int node = lattice.candidates[pairings[first].candidate].first;
    std::string label = pairings[first].label;
    for (std::size_t last = first + 1; last < pairings.size() && line.sure[last]; ++last) {
      const Candidate& part = lattice.candidates[pairings[last].candidate];
      if (lattice.nodes[part.first].cut == 0 || pairings[last].tokens.end - pairings[first].tokens.begin > 3) break;
      label += pairings[last].label;
      if (const int all = lattice.Spanning(node, part.end); all >= 0) take(label, all);
    }
  }
}

void AddSamples(const Lattice& lattice, const AlignedLine& line, LabelSamples& letters, LabelSamples& ligatures) {
  for (std::size_t at = 0; at < line.sure.size(); ++at) {
    const Pairing& pairing = line.alignment.pairings[at];
    if (line.sure[at])
      (pairing.tokens.size() > 1 ? ligatures : letters)[pairing.label].push_back(lattice.records[pairing.candidate]);
  }
  ForEachCutGroup(lattice, line, [&](const std::string& label, int candidate) {
    ligatures[label].push_back(lattice.records[candidate]);
  });
}

class Rounds {
 public:
  Rounds(std::span<AlignedPage> pages, const Centres& known, const AlignOptions& options)
      : pages_(pages), known_(known), options_(options), guide_{known, kLeastUnknown} {
    for (AlignedPage& page : pages) page.lines.resize(page.lattices.size());
  }

  FoundShapes Run() && {
    for (int round = 0; round < kRounds; ++round) {
      const bool reads = round == 0 ? !known_.empty() : round == 3 || round == 6;
      const CentreMatcher matcher(guide_.centres);
      const CentreMatcher own_matcher(shapes_.centres);
      const Typeface typeface(matcher.Entries(), {});
      ForEachIndex(pages_.size(), options_.threads, [&](std::size_t at) {
        AlignedPage& page = pages_[at];
        if (round == 0 || reads) Place(page, typeface, matcher);
        const UsualGaps gaps = FindUsualGaps(page.lattices);
        for (std::size_t line = 0; line < page.lines.size(); ++line) {
          const Lattice& lattice = page.lattices[line];
          page.lines[line] = {AlignLine(lattice, FindUsualGaps({&lattice, 1}, gaps), page.text,
                                        page.lines[line].alignment.span, guide_)};
          Judge(page, line, own_matcher, round > 3);
        }
      });
      if (round + 1 < kRounds) Regroup();
      if (options_.progress) options_.progress((round + 1.0) / kRounds);
    }
    float closest = std::numeric_limits<float>::infinity();
    for (const AlignedPage& page : pages_) closest = std::min(closest, page.distance > 0 ? page.distance : closest);
    for (AlignedPage& page : pages_) page.unlike_the_rest = page.distance > 1.5F * closest;
    return std::move(shapes_);
  }

 private:
  static void Place(AlignedPage& page, const Typeface& typeface, const CentreMatcher& matcher) {
    std::vector<TextSpan> places(page.lines.size());
    if (!matcher.Entries().empty()) {
      PageSearch search = SearchPage(page.layout, std::move(page.lattices), typeface,
                                     [&](auto records) { return matcher.Top(records, kMatchesEach); });
      std::vector<std::u32string> readings(places.size());
      for (std::size_t line = 0; line < places.size(); ++line) {
        std::string reading;
        for (const Step& step : search.paths[line].steps)
          reading += matcher.Entries()[search.matches[line][step.candidate * kMatchesEach + step.rank].id].label;
        for (const Token& token : Tokenise(reading)) readings[line] += token.base;
      }
      PlaceByReading(readings, page.text, places);
      page.distance = search.Distance();
      page.lattices = std::move(search.lattices);
    }
    PlaceByWidths(page.lattices, page.text, places);
    for (std::size_t line = 0; line < places.size(); ++line) page.lines[line].alignment.span = places[line];
  }

  // It looks like an ordinary impression of another letter, and unlike its own: the transcription is wrong.
  [[nodiscard]] bool Clashes(const Pairing& pairing, const Record& record, const CentreMatcher& matcher) const {
    constexpr float kLabelUnseen = 200;  // No centre is so far
    if (pairing.distance < kClashRatio * shapes_.usual_distance) return false;
    const Result nearest = matcher.Top({&record, 1}, 1)[0];
    if (!nearest.Matched() || matcher.Entries()[nearest.id].label == pairing.label) return false;
    const float distance = std::sqrt(static_cast<float>(nearest.score));
    return distance < kClashRatio * shapes_.usual_distance && pairing.distance > kClashRatio * distance &&
           (pairing.distance < kLabelUnseen || distance < shapes_.usual_distance);
  }

  // The share of the tokens that are in words which the alignment fitted with no force: each letter one piece of ink.
  static float PlainShare(const AlignedPage& page, std::size_t number) {
    const Lattice& lattice = page.lattices[number];
    const Alignment& alignment = page.lines[number].alignment;
    int plain = 0;
    int word = 0;
    bool forced = false;
    for (const Pairing& pairing : alignment.pairings) {
      const bool starts_word = !pairing.tokens.empty() && page.text[pairing.tokens.begin].before != Break::kNone;
      const int node = pairing.candidate < 0 ? 0 : lattice.candidates[pairing.candidate].first;
      if (starts_word) {
        const bool parted = node == 0 || lattice.nodes[node].gap > 0.25F;
        plain += forced || !parted ? 0 : word;
        word = 0;
        forced = !parted;
      }
      word += pairing.tokens.size();
      forced = forced || pairing.candidate < 0 || lattice.nodes[node].cut > 0 ||
               (!starts_word && lattice.nodes[node].gap > 0.5F &&
                IsLetter(page.text[pairing.tokens.begin - (pairing.tokens.empty() ? 1 : 0)].kind));
    }
    return static_cast<float>(plain + (forced ? 0 : word)) / static_cast<float>(alignment.span.size());
  }

  void Judge(AlignedPage& page, std::size_t number, const CentreMatcher& matcher, bool strict) const {
    AlignedLine& line = page.lines[number];
    const Lattice& lattice = page.lattices[number];
    const std::vector<Pairing>& pairings = line.alignment.pairings;
    line.sure.resize(pairings.size());
    if (line.alignment.span.empty()) return;
    std::vector<bool> bad(pairings.size());
    float known = 0;
    for (std::size_t at = 0; at < pairings.size(); ++at) {
      const Pairing& pairing = pairings[at];
      bad[at] = pairing.candidate < 0 || pairing.label.find(kUnread) != std::string::npos ||
                Clashes(pairing, lattice.records[pairing.candidate], matcher);
      known += !bad[at] && pairing.known;
    }
    const auto count = static_cast<float>(pairings.size());
    const auto bad_share = static_cast<float>(std::ranges::count(bad, true)) / count;
    line.trusted = known / count >= 0.55F + bad_share / 2 ||
                   (bad_share < 0.15F && known / count + PlainShare(page, number) >= 0.65F);
    if (strict && !line.trusted) return;
    // A new shape is believed only where what stands beside it leaves no doubt of its extent.
    const auto settled = [&](std::size_t neighbour, int node) {
      return neighbour >= pairings.size() ||
             (!bad[neighbour] && (!strict || pairings[neighbour].known || lattice.nodes[node].cut == 0));
    };
    const auto missing = [&](std::size_t neighbour) {
      return neighbour < pairings.size() && pairings[neighbour].candidate < 0;
    };
    for (std::size_t at = 0; at < pairings.size(); ++at) {
      if (bad[at]) continue;
      const Candidate& candidate = lattice.candidates[pairings[at].candidate];
      const bool whole = lattice.nodes[candidate.first].cut == 0 && lattice.nodes[candidate.end].cut == 0;
      line.sure[at] = (pairings[at].known && whole && !missing(at - 1) && !missing(at + 1)) ||
                      (settled(at - 1, candidate.first) && settled(at + 1, candidate.end));
    }
  }

  // Letters are a ligature if they touch wherever they meet, not only by accident.
  void KeepTrueLigatures(LabelSamples& ligatures) const {
    std::map<std::string, int> meetings;
    for (const AlignedPage& page : pages_) {
      for (const AlignedLine& line : page.lines) {
        const TextSpan span = line.alignment.span;
        for (int first = span.begin; first < span.end; ++first) {
          std::string label = page.text[first].label;
          for (int last = first + 1; last < std::min(span.end, first + 3) && page.text[last].before == Break::kNone;
               ++last) {
            label += page.text[last].label;
            if (ligatures.contains(label)) ++meetings[label];
          }
        }
      }
    }
    std::erase_if(ligatures, [&](const auto& each) {
      return meetings[each.first] == 0 || each.second.size() < kFewestLigatures ||
             static_cast<float>(each.second.size()) < kLeastLigatureShare * static_cast<float>(meetings[each.first]);
    });
  }

  void Regroup() {
    LabelSamples samples;
    LabelSamples ligatures;
    std::vector<float> distances;
    for (const AlignedPage& page : pages_) {
      for (std::size_t line = 0; line < page.lines.size(); ++line) {
        AddSamples(page.lattices[line], page.lines[line], samples, ligatures);
        for (const Pairing& pairing : page.lines[line].alignment.pairings) {
          if (pairing.known) distances.push_back(pairing.distance);
        }
      }
    }
    KeepTrueLigatures(ligatures);
    samples.merge(ligatures);
    if (!distances.empty()) {
      std::ranges::nth_element(distances, distances.begin() + std::ssize(distances) / 2);
      shapes_.usual_distance = std::max(3.0F, distances[distances.size() / 2]);
    }
    guide_.unknown_distance = std::clamp(kUnknownRatio * shapes_.usual_distance, kLeastUnknown, kMostUnknown);
    const float reach = kReachRatio * guide_.unknown_distance;
    guide_.centres = shapes_.centres = FindCentres(samples, static_cast<int>(reach * reach), 2, options_.threads);
    MergeCentres(guide_.centres, known_);
  }

  std::span<AlignedPage> pages_;
  const Centres& known_;
  const AlignOptions& options_;
  Guide guide_;
  FoundShapes shapes_;
};

}  // namespace

FoundShapes AlignPages(std::span<AlignedPage> pages, const Centres& known, const AlignOptions& options) {
  return Rounds(pages, known, options).Run();
}

LabelSamples SureSamples(const AlignedPage& page, const Centres& centres) {
  LabelSamples samples;
  LabelSamples groups;
  for (std::size_t at = 0; at < page.lines.size(); ++at) {
    const AlignedLine& line = page.lines[at];
    AddSamples(page.lattices[at], line, samples, groups);
    // A ligature that is seen only once, and that no cut could part.
    for (std::size_t each = 0; each < line.sure.size(); ++each) {
      const Pairing& pairing = line.alignment.pairings[each];
      const auto letters = std::span(page.text).subspan(pairing.tokens.begin, pairing.tokens.size());
      const bool small = std::ranges::all_of(
          letters, [](const Token& token) { return IsLetter(token.kind) && token.kind != CharacterKind::kUpper; });
      if (line.sure[each] && letters.size() > 1 && small && !centres.contains(pairing.label))
        samples[pairing.label].push_back(page.lattices[at].records[pairing.candidate]);
    }
  }
  std::erase_if(groups, [&](const auto& each) { return !centres.contains(each.first); });
  samples.merge(groups);
  return samples;
}

}  // namespace glyphd::reader
