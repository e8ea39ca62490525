#include "ocr/train/page_entries.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "ocr/base/parallel.h"

namespace glyphd::reader {
namespace {

constexpr float kMergeRatio = 1.25F;     // Impressions within so many usual distances become one entry
constexpr float kNeighbourRatio = 1.4F;  // And those within so many are neighbours
constexpr int kNeighbours = 4;
constexpr std::size_t kVoters = 8;
constexpr int kAccentReach = 200;

struct Proposal {
  const std::string* label;
  Centre centre;
  std::size_t page;
  bool contradicted = false;
};

// One line holds too few impressions of a letter to merge them, so images of single lines are taken a page's worth at a
// time. A proofread line keeps its own entries, since they are what overrules wrong ones.
std::size_t EndOfGroup(std::span<const AlignedPage> pages, std::size_t first) {
  constexpr std::size_t kCharactersOfAPage = 2000;
  const auto is_line = [&](std::size_t at) {
    return at < pages.size() && pages[at].lines.size() == 1 && !pages[at].proofread;
  };
  std::size_t end = first + 1;
  for (std::size_t characters = 0; is_line(first) && is_line(end) && characters < kCharactersOfAPage; ++end) {
    characters += pages[end].text.size();
  }
  return end;
}

// Merges the samples of a group of pages. Each entry belongs to the page of the impression that is most like it.
void Propose(std::span<const LabelSamples> samples, std::size_t first, std::size_t end, int reach,
             std::vector<Proposal>& proposals) {
  struct Impressions {
    const std::string* label;
    std::vector<Record> records;
    std::vector<std::size_t> pages;
  };
  std::map<std::string_view, Impressions> by_label;
  for (std::size_t page = first; page < end; ++page) {
    for (const auto& [label, records] : samples[page]) {
      Impressions& all = by_label.try_emplace(label, Impressions{&label}).first->second;
      all.records.insert(all.records.end(), records.begin(), records.end());
      all.pages.resize(all.records.size(), page);
    }
  }
  for (const auto& [label, all] : by_label) {
    const std::vector<Shape> shapes(all.records.begin(), end - first > 1 ? all.records.end() : all.records.begin());
    for (const Centre& centre : Cluster(all.records, reach)) {
      const auto nearest =
          std::ranges::min_element(shapes, {}, [&](const Shape& each) { return centre.shape.Score(each); });
      proposals.push_back({all.label, centre, all.pages[nearest - shapes.begin()]});
    }
  }
}

// Two letters side by side, taken as one shape.
struct LetterPair {
  std::string label;
  Shape shape;
};

void AddPairs(const AlignedPage& page, std::vector<LetterPair>& pairs) {
  for (std::size_t number = 0; number < page.lines.size(); ++number) {
    const AlignedLine& line = page.lines[number];
    const Lattice& lattice = page.lattices[number];
    for (std::size_t at = 1; at < line.sure.size(); ++at) {
      if (!line.sure[at - 1] || !line.sure[at]) continue;
      const Pairing& one = line.alignment.pairings[at - 1];
      const Pairing& next = line.alignment.pairings[at];
      const int both =
          lattice.Spanning(lattice.candidates[one.candidate].first, lattice.candidates[next.candidate].end);
      if (both >= 0) pairs.push_back({one.label + next.label, Shape(lattice.records[both])});
    }
  }
}

// The rest of the book must vouch for a shape's label. It does not where the nearest shapes have a letter more or
// less, which is a slip of the transcription. Nor does it for a shape that was seen once or twice, while all its
// nearest neighbours are close and have other labels.
bool IsContradicted(const Proposal& proposal, std::span<const Proposal> all, std::span<const LetterPair> pairs,
                    int reach) {
  struct Neighbour {
    int score;
    int count;
    const std::string* label;
  };
  const std::string& label = *proposal.label;
  const int count = proposal.centre.count;
  std::vector<Neighbour> neighbours;
  for (const Proposal& other : all) {
    const int score = proposal.centre.shape.Score(other.centre.shape);
    if (score < reach && &other != &proposal) neighbours.push_back({score, other.centre.count, other.label});
  }
  const auto holds = [&](const std::string& other) {
    return other.find(label) != std::string::npos || label.find(other) != std::string::npos;
  };
  for (const LetterPair& pair : neighbours.size() < kVoters ? pairs : pairs.first(0)) {
    const int score = proposal.centre.shape.Score(pair.shape);
    if (score < reach && holds(pair.label)) neighbours.push_back({score, 1, &pair.label});
  }
  std::ranges::sort(neighbours, {}, [](const Neighbour& each) { return std::pair(each.score, each.count); });
  int same = count;
  int slipped = 0;
  int nearer = 0;  // Than any of its own label
  for (const Neighbour& each : std::span(neighbours).first(std::min(neighbours.size(), kVoters))) {
    const int votes = std::min(each.count, 2);
    if (*each.label == label) {
      same += votes;
      continue;
    }
    if (holds(*each.label) && Tokenise(*each.label).size() != Tokenise(label).size()) slipped += votes;
    if (same == count) nearer += votes;
  }
  // Whole pages may have a ligature as one of its letters, so here every impression counts.
  int as_typed = count;
  int as_ligature = 0;
  for (const Neighbour& each : neighbours) {
    if (*each.label == label) as_typed += each.count;
    if (holds(*each.label) && each.label->size() > label.size() && Tokenise(*each.label).size() > 1)
      as_ligature += each.count;
  }
  return as_ligature > as_typed || slipped > 2 * same || (count <= 2 && nearer >= kNeighbours * count);
}

std::vector<GapCount> GapsOf(const AlignedPage& page) {
  constexpr float kWidestGap = 2;
  std::map<std::pair<std::string, std::string>, std::pair<int, float>> sums;
  for (std::size_t number = 0; number < page.lines.size(); ++number) {
    const AlignedLine& line = page.lines[number];
    const Lattice& lattice = page.lattices[number];
    for (std::size_t at = 1; at < line.sure.size(); ++at) {
      const Pairing& before = line.alignment.pairings[at - 1];
      const Pairing& after = line.alignment.pairings[at];
      if (!line.sure[at - 1] || !line.sure[at] || page.text[after.tokens.begin].before != Break::kNone) continue;
      auto& [count, sum] = sums[{before.label, after.label}];
      ++count;
      sum +=
          std::min(lattice.Gap(lattice.candidates[before.candidate], lattice.candidates[after.candidate]), kWidestGap);
    }
  }
  std::vector<GapCount> gaps;
  gaps.reserve(sums.size());
  for (const auto& [key, total] : sums) {
    gaps.push_back({key.first, key.second, total.first, static_cast<int>(std::lround(100 * total.second))});
  }
  return gaps;
}

std::vector<AccentShape> AccentShapesOf(const AlignedPage& page) {
  LabelSamples samples;
  for (std::size_t number = 0; number < page.lines.size(); ++number) {
    const AlignedLine& line = page.lines[number];
    const Lattice& lattice = page.lattices[number];
    for (std::size_t at = 0; at < line.sure.size(); ++at) {
      const Pairing& pairing = line.alignment.pairings[at];
      const int accent = line.sure[at] ? lattice.candidates[pairing.candidate].accent : -1;
      if (accent >= 0) samples[AccentsOf(pairing.label)].push_back(lattice.accents[accent]);
    }
  }
  samples.erase("");
  std::vector<AccentShape> shapes;
  for (const auto& [accents, records] : samples) {
    for (const Centre& centre : Cluster(records, kAccentReach)) shapes.push_back({accents, centre.record});
  }
  return shapes;
}

PageNote NoteOf(const AlignedPage& page) {
  PageNote note{.text = RunningText(page.text), .gaps = GapsOf(page), .accents = AccentShapesOf(page)};
  for (const AlignedLine& line : page.lines) {
    const int end = line.alignment.span.end;
    if (!line.trusted || line.alignment.span.empty() || end == std::ssize(page.text)) continue;
    const Token& last = page.text[end - 1];
    const bool parted = page.text[end].before != Break::kNone;
    note.words_joined += !parted && IsLetter(last.kind) && IsLetter(page.text[end].kind);
    note.words_broken += parted && IsHyphen(last.base);
  }
  return note;
}

}  // namespace

std::vector<PageEntries> EntriesOfPages(std::span<const AlignedPage> pages, const FoundShapes& shapes,
                                        unsigned threads) {
  const auto score_at = [&](float ratio) { return static_cast<int>(std::pow(ratio * shapes.usual_distance, 2)); };
  std::vector<LabelSamples> samples;
  samples.reserve(pages.size());
  for (const AlignedPage& page : pages) samples.push_back(SureSamples(page, shapes.centres));
  std::vector<Proposal> proposals;
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end) {
    end = EndOfGroup(pages, first);
    Propose(samples, first, end, score_at(kMergeRatio), proposals);
  }
  std::vector<LetterPair> pairs;
  for (const AlignedPage& page : pages) AddPairs(page, pairs);
  ForEachIndex(proposals.size(), threads, [&](std::size_t at) {
    proposals[at].contradicted = IsContradicted(proposals[at], proposals, pairs, score_at(kNeighbourRatio));
  });

  std::vector<PageEntries> entries(pages.size());
  for (const Proposal& proposal : proposals) {
    if (proposal.contradicted) continue;
    entries[proposal.page].records.push_back(proposal.centre.record);
    entries[proposal.page].labels.push_back(*proposal.label);
  }
  for (std::size_t page = 0; page < pages.size(); ++page) entries[page].note = NoteOf(pages[page]);
  return entries;
}

}  // namespace glyphd::reader
