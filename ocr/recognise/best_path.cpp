#include "ocr/recognise/best_path.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>

#include "ocr/recognise/costs.h"

namespace glyphd::reader {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
constexpr float kShapeBeam = 9;
constexpr float kBeam = 9;
constexpr std::size_t kMostStates = 8;
constexpr float kTemperature = 1.2F;  // A path that costs this much more is e times less likely

constexpr float kLigatureCost = 0.5F;
// Where no spelling can tell a broken m from rn, or a broken l from i, whole letters are likelier.
constexpr float kUnspeltJoinCost = 3;
constexpr float kPageWeight = 0.6F;  // Of the page's own sure shapes, some of which are wrong
constexpr float kAccentWeight = 0.6F;
constexpr float kMostForAccent = 5;

constexpr float kSpellingWeight = 0.7F;
constexpr float kUsualSpelling = 2;  // Of a character
constexpr float kHyphenSpelling = 3;
constexpr float kDigitCost = 1;
constexpr float kCaseCost = 1;
constexpr float kMixtureCost = 3;
constexpr float kHalfQuotesCost = 5;

// The cost of a space where there is only the usual gap between letters. It falls evenly to none at the least space.
constexpr float kSpaceWithoutGap = 5.2F;
constexpr float kGapWeightInRow = 3;  // Of marks, about which spelling knows little
constexpr float kSameSpace = 0.04F;
constexpr float kSurelySpace = 2.5F;  // In text sizes: as between the cells of a table
constexpr float kMostForSpace = 12;
constexpr float kMostForJoin = 9;
// Old books leave room before a comma and after a bracket or a quotation mark, where transcriptions have no space.
constexpr float kMostForJoinBeforeMark = 1.3F;
constexpr float kMostForJoinAfterMark = 4;
// And they leave none after a comma or before a capital, where transcriptions have one.
constexpr float kMostForDueSpace = 1.5F;
constexpr float kSpaceInBracket = 2;
constexpr float kSpacedFrom = 0.7F;     // Of the way to the least space,
constexpr float kLeastSpacing = 0.12F;  // and at least so many text sizes
constexpr float kSpacedUpTo = 1.5F;     // Of a spaced word's middle gap

// For what is rare within a word in any book: a capital after a small letter, a digit beside a letter, or the halves
// of a double quotation mark.
float MixtureCost(const Letter& first, const Letter& second) {
  using enum CharacterKind;
  const CharacterKind before = first.last_kind;
  const CharacterKind after = second.first_kind;
  if (before == kLower && after == kUpper) return kCaseCost;
  if (&first == &second && first.half_quote) return kHalfQuotesCost;
  return (before == kDigit && IsLetter(after)) || (IsLetter(before) && after == kDigit) ? kMixtureCost : 0;
}

// A beam search, whose states differ in their last few characters.
class PathSearch {
 public:
  // `known` has the line's gaps, and perhaps what an earlier search found.
  PathSearch(const Lattice& lattice, std::span<const Result> matches, const Typeface& typeface, const SureShapes& sure,
             SpellingCosts& costs, Path known)
      : lattice_(lattice),
        matches_(matches),
        typeface_(typeface),
        sure_(sure),
        spelling_(typeface.Spellings()),
        costs_(costs),
        space_(spelling_.SymbolOf(U' ')),
        gaps_(known.gaps),
        least_spaces_(std::move(known.least_spaces)),
        distances_(std::move(known.distances)),
        last_node_(static_cast<int>(lattice.slices.size())) {
    least_spaces_.resize(lattice.nodes.size(), gaps_.LeastSpace());
    distances_.resize(matches.size());
    ListOptions();
  }

  Path Find(Spelling::Context beginning) {
    const Path first = Search(beginning);
    // Gaps are measured better between whole letters, whose bearings are known, than between pieces of ink.
    std::vector<float> gaps;
    for (std::size_t at = 1; at < first.steps.size(); ++at) {
      if (AreLetters(first.steps[at - 1], first.steps[at]))
        gaps.push_back(GapBetween(first.steps[at - 1], first.steps[at]));
    }
    const float least_space = gaps_.LeastSpace();
    gaps_ = FindUsualGaps(std::move(gaps), gaps_);
    least_spaces_.assign(lattice_.nodes.size(), gaps_.LeastSpace());
    if (!spelling_.empty()) WidenForSpacedWords(first.steps);
    const auto unchanged = [&](float each) { return std::abs(each - least_space) < kSameSpace; };
    return std::ranges::all_of(least_spaces_, unchanged) ? first : Search(beginning);
  }

  Path Search(Spelling::Context beginning) {
    states_ = {{.context = beginning == 0 ? Spelling::After(0, space_) : beginning}};
    edges_.clear();
    at_node_.resize(lattice_.nodes.size());
    for (std::vector<int>& states : at_node_) states.clear();
    cheapest_.assign(lattice_.nodes.size(), kNever);
    at_node_[0] = {0};
    cheapest_[0] = 0;
    auto option = options_.begin();
    for (int node = 0; node < last_node_; ++node) {
      const auto end = std::find_if(option, options_.end(), [&](const Option& each) { return each.from != node; });
      for (const int state : Survivors(node)) {
        for (auto each = option; each != end; ++each) Extend(state, static_cast<int>(each - options_.begin()));
      }
      option = end;
    }
    return TraceBack();
  }

 private:
  // Four or more letters in a row that all stand apart are a word that is spaced for emphasis, or a heading.
  void WidenForSpacedWords(std::span<const Step> steps) {
    std::vector<float> gaps;
    for (std::size_t at = 1; at <= steps.size(); ++at) {
      if (at < steps.size() && AreLetters(steps[at - 1], steps[at])) {
        const float gap = GapBetween(steps[at - 1], steps[at]);
        if (gap > gaps_.letter + std::max(kSpacedFrom * (gaps_.LeastSpace() - gaps_.letter), kLeastSpacing)) {
          gaps.push_back(gap);
          continue;
        }
      }
      if (gaps.size() >= 3) {
        std::ranges::sort(gaps);
        const int first = lattice_.candidates[steps[at - 1 - gaps.size()].candidate].end;
        const int end = lattice_.candidates[steps[at - 1].candidate].end;
        std::fill(&least_spaces_[first], &least_spaces_[end],
                  std::max(gaps_.LeastSpace(), kSpacedUpTo * gaps[(gaps.size() - 1) / 2]));
      }
      gaps.clear();
    }
  }

  static bool AreLetters(const Step& one, const Step& next) {
    return IsLetter(one.letter->last_kind) && IsLetter(next.letter->first_kind);
  }

  template <class Placed>
  [[nodiscard]] float GapBetween(const Placed& before, const Placed& after) const {
    return lattice_.Gap(lattice_.candidates[before.candidate], lattice_.candidates[after.candidate]) -
           before.letter->bearings.right - after.letter->bearings.left;
  }

  // A candidate under one label, or with no letter, some ink that prints nothing.
  struct Option {
    int from;
    int to;
    float cost;
    int candidate = -1;
    int rank = 0;
    const Letter* letter = nullptr;
  };
  struct State {
    Spelling::Context context = 0;
    int last = -1;  // The option of the last letter
    float cost = 0;
    int edge = -1;  // The cheapest way here
  };
  struct Edge {
    int from;
    int to;
    int option;
    bool space;
    float cost;
  };

  // Keeps only those that lie on a path which, by the scores alone, is nearly the best, and weighs those more finely.
  void ListOptions() {
    for (int node = 0; node < last_node_; ++node) {
      options_.push_back({node, node + 1, DropCost(lattice_.slices[node])});
      for (int at = lattice_.nodes[node].first_candidate; at < lattice_.nodes[node + 1].first_candidate; ++at) {
        const Candidate& candidate = lattice_.candidates[at];
        for (int rank = 0; rank < static_cast<int>(kMatchesEach); ++rank) {
          const Result& match = matches_[at * kMatchesEach + rank];
          const Typeface::Entry* entry = typeface_.Find(match.id);
          if (entry == nullptr) break;
          const Letter& letter = typeface_.LetterOf(*entry);
          const float cost = CandidateCost(lattice_, candidate) +
                             DistanceWeight(candidate) * std::sqrt(static_cast<float>(match.score)) +
                             (letter.symbols.size() > 1 ? kLigatureCost : 0);
          options_.push_back({node, candidate.end, cost, at, rank, letter.symbols.empty() ? nullptr : &letter});
        }
      }
    }
    std::vector<float> before(last_node_ + 1, kNever);
    std::vector<float> after(last_node_ + 1, kNever);
    before.front() = after.back() = 0;
    const auto guess = [](const Option& option) {
      return option.cost +
             (option.letter ? kUsualSpelling * kSpellingWeight * static_cast<float>(option.letter->symbols.size()) : 0);
    };
    for (const Option& option : options_)
      before[option.to] = std::min(before[option.to], before[option.from] + guess(option));
    for (const Option& option : std::views::reverse(options_))
      after[option.from] = std::min(after[option.from], after[option.to] + guess(option));
    std::erase_if(options_, [&](const Option& option) {
      return option.candidate >= 0 && before[option.from] + guess(option) + after[option.to] > after[0] + kShapeBeam;
    });
    for (Option& option : options_) {
      if (option.candidate < 0) continue;
      const Result& match = matches_[option.candidate * kMatchesEach + option.rank];
      float& distance = distances_[option.candidate * kMatchesEach + option.rank];
      if (distance == 0)
        distance = typeface_.Distance(lattice_.records[option.candidate], *typeface_.Find(match.id), match.score);
      const Candidate& candidate = lattice_.candidates[option.candidate];
      option.cost += DistanceWeight(candidate) * (distance - std::sqrt(static_cast<float>(match.score)));
      option.cost -= kPageWeight * DistanceWeight(candidate) * NearerOnPage(option, match.score);
      if (option.letter == nullptr) continue;
      if (candidate.accent >= 0 && option.letter->accents >= 0) {
        option.cost += std::min(
            kAccentWeight * typeface_.AccentMisfit(lattice_.accents[candidate.accent], *option.letter), kMostForAccent);
      } else if (spelling_.empty() && candidate.parts > 1 &&
                 (candidate.accent >= 0 ? IsLetter(option.letter->first_kind) : candidate.weight > 1)) {
        option.cost += kUnspeltJoinCost;
      }
    }
  }

  // How much nearer the candidate is to one of the page's own sure impressions of its letter than to the library's.
  [[nodiscard]] float NearerOnPage(const Option& option, int score) const {
    constexpr int kSameInk = 25;
    const auto found = sure_.find(option.letter);
    if (found == sure_.end()) return 0;
    const Shape shape(lattice_.records[option.candidate]);
    int least = score;
    for (const Shape& each : found->second) {
      if (const int own = shape.Score(each); own > kSameInk) least = std::min(least, own);
    }
    return std::sqrt(static_cast<float>(score)) - std::sqrt(static_cast<float>(least));
  }

  const std::vector<int>& Survivors(int node) {
    std::vector<int>& states = at_node_[node];
    std::erase_if(states, [&](int state) { return states_[state].cost > cheapest_[node] + kBeam; });
    std::ranges::sort(states, {}, [&](int state) { return std::pair(states_[state].cost, state); });
    states.resize(std::min(states.size(), kMostStates));
    return states;
  }

  void Extend(int from, int number) {
    const Option& option = options_[number];
    const State state = states_[from];
    if (state.cost + option.cost > cheapest_[option.to] + kBeam) return;
    if (option.letter == nullptr) return Arrive({from, 0, number, false, option.cost}, state.context, state.last);
    if (state.last < 0) return Spell({from, 0, number, false, option.cost}, state.context);

    const Option& last = options_[state.last];
    const float gap = GapBetween(last, option);
    // A drop capital keeps the same room whether it is a word or begins one.
    float for_space = lattice_.slices[last.from].kind == Piece::Kind::kDropCapital
                          ? -kSpaceInBracket
                          : kSpaceWithoutGap * (gap - least_spaces_[option.from]) / (gaps_.LeastSpace() - gaps_.letter);
    if (lattice_.slices[option.from].kind == Piece::Kind::kMarkInRow) for_space *= kGapWeightInRow;
    const CharacterKind before = last.letter->last_kind;
    const CharacterKind after = option.letter->first_kind;
    const bool in_bracket = after == CharacterKind::kClosing || before == CharacterKind::kOpening;
    float most_for_join =
        before == CharacterKind::kPunctuation && !spelling_.empty() ? kMostForJoinAfterMark : kMostForJoin;
    if (in_bracket || after == CharacterKind::kPunctuation) most_for_join = kMostForJoinBeforeMark;
    if (last.letter == option.letter) most_for_join = kMostForJoin;
    const float joined = std::clamp(for_space, 0.0F, most_for_join) + MixtureCost(*last.letter, *option.letter);
    if (gap < kSurelySpace || for_space < 0) Spell({from, 0, number, false, option.cost + joined}, state.context);
    const bool is_due = before == CharacterKind::kPunctuation
                            ? IsLetter(after)
                            : before == CharacterKind::kLower && after == CharacterKind::kUpper;
    if (is_due && !spelling_.empty()) for_space = std::max(for_space, -kMostForDueSpace);
    if (-for_space > kMostForSpace) return;
    const float parted = std::max(-for_space, 0.0F) + (in_bracket ? kSpaceInBracket : 0) +
                         (spelling_.empty() ? 0 : kSpellingWeight * costs_(state.context, space_));
    Spell({from, 0, number, true, option.cost + parted}, Spelling::After(state.context, space_));
  }

  void Spell(Edge edge, Spelling::Context context) {
    const Option& option = options_[edge.option];
    if (states_[edge.from].cost + edge.cost > cheapest_[option.to] + kBeam) return;
    const bool ends_line =
        lattice_.slices.back().box.right - lattice_.candidates[option.candidate].box.right < 0.3 * lattice_.text_size;
    if (option.letter->hyphen && ends_line && !edge.space) {
      edge.cost += kSpellingWeight * kHyphenSpelling;  // The word goes on in the next line
    } else {
      for (const Spelling::Symbol symbol : option.letter->symbols) {
        edge.cost += kSpellingWeight * costs_(context, symbol);
        context = Spelling::After(context, symbol);
      }
      edge.cost += kDigitCost * static_cast<float>(option.letter->digits);
    }
    Arrive(edge, context, edge.option);
  }

  void Arrive(Edge edge, Spelling::Context context, int last) {
    const int node = options_[edge.option].to;
    if (node == last_node_ && last >= 0 && !options_[last].letter->hyphen) {
      edge.cost += kSpellingWeight * costs_(context, space_);
      context = Spelling::After(context, space_);
    }
    const float cost = states_[edge.from].cost + edge.cost;
    if (cost > cheapest_[node] + kBeam) return;
    cheapest_[node] = std::min(cheapest_[node], cost);
    std::vector<int>& states = at_node_[node];
    auto same = std::ranges::find(states, context, [&](int state) { return states_[state].context; });
    if (same == states.end()) {
      same = states.insert(same, static_cast<int>(states_.size()));
      states_.push_back({.context = context, .cost = kNever});
    }
    edge.to = *same;
    if (cost < states_[edge.to].cost) states_[edge.to] = {context, last, cost, static_cast<int>(edges_.size())};
    edges_.push_back(edge);
  }

  // For each option, its share of all the paths: without a space before it, and with one. Weights are taken against
  // each state's cheapest path, to stay in range.
  [[nodiscard]] std::vector<std::array<double, 2>> Shares() const {
    const auto weight = [&](const Edge& edge) {
      return std::exp((states_[edge.to].cost - states_[edge.from].cost - edge.cost) / kTemperature);
    };
    std::vector<double> forward(states_.size());
    std::vector<double> through(states_.size());
    forward[0] = 1;
    for (const Edge& edge : edges_) forward[edge.to] += forward[edge.from] * weight(edge);
    double all = 0;
    for (const int state : at_node_.back()) {
      all += through[state] = forward[state] * std::exp((cheapest_.back() - states_[state].cost) / kTemperature);
    }
    std::vector<std::array<double, 2>> shares(options_.size());
    for (const Edge& edge : std::views::reverse(edges_)) {
      const double flow = through[edge.to] * forward[edge.from] * weight(edge) / forward[edge.to];
      through[edge.from] += flow;
      shares[edge.option][edge.space ? 1 : 0] += flow / all;
    }
    return shares;
  }

  // Other cuts of the same letter agree with it.
  [[nodiscard]] float ShareOf(const Edge& chosen, std::span<const std::array<double, 2>> shares) const {
    const Option& option = options_[chosen.option];
    const auto heaviest =
        std::max_element(lattice_.slices.begin() + option.from, lattice_.slices.begin() + option.to,
                         [](const Slice& one, const Slice& other) { return one.weight < other.weight; }) -
        lattice_.slices.begin();
    double share = 0;
    for (auto each = std::ranges::lower_bound(options_, heaviest - 8, {}, &Option::from);
         each != options_.end() && each->from <= heaviest; ++each) {
      if (each->letter == nullptr || each->to <= heaviest) continue;
      const std::string& one = option.letter->label;
      const std::string& other = each->letter->label;
      if (one.find(other) != std::string::npos || other.find(one) != std::string::npos)
        share += shares[each - options_.begin()][chosen.space ? 1 : 0];
    }
    return static_cast<float>(share);
  }

  Path TraceBack() {
    const auto shares = Shares();
    const int best = Survivors(last_node_).front();
    Path path{{}, 0, states_[best].context, gaps_, least_spaces_, distances_};
    float weights = 0;
    for (int at = states_[best].edge; at >= 0; at = states_[edges_[at].from].edge) {
      const Option& option = options_[edges_[at].option];
      const bool dropped = option.candidate < 0;
      const float weight = dropped ? lattice_.slices[option.from].weight : lattice_.candidates[option.candidate].weight;
      const float distance =
          dropped ? kDropCostByInk
                  : std::sqrt(static_cast<float>(matches_[option.candidate * kMatchesEach + option.rank].score));
      weights += weight;
      path.distance += weight * distance;
      if (option.letter == nullptr) continue;
      path.steps.push_back(
          {option.candidate, option.rank, option.letter, distance, edges_[at].space, ShareOf(edges_[at], shares)});
    }
    path.distance /= weights;
    std::ranges::reverse(path.steps);
    return path;
  }

  const Lattice& lattice_;
  std::span<const Result> matches_;
  const Typeface& typeface_;
  const SureShapes& sure_;
  const Spelling& spelling_;
  SpellingCosts& costs_;
  Spelling::Symbol space_;
  UsualGaps gaps_;
  std::vector<float> least_spaces_;
  std::vector<float> distances_;
  int last_node_;
  std::vector<Option> options_;  // In the order of their first nodes
  std::vector<State> states_;
  std::vector<Edge> edges_;
  std::vector<std::vector<int>> at_node_;
  std::vector<float> cheapest_;
};

}  // namespace

Path FindBestPath(const Lattice& lattice, std::span<const Result> matches, const Typeface& typeface, UsualGaps gaps,
                  Spelling::Context beginning, SpellingCosts& spelling) {
  return PathSearch(lattice, matches, typeface, {}, spelling, {.gaps = gaps}).Find(beginning);
}

Path ImprovePath(Path first, const Lattice& lattice, std::span<const Result> matches, const Typeface& typeface,
                 const SureShapes& sure, Spelling::Context beginning, SpellingCosts& spelling) {
  return PathSearch(lattice, matches, typeface, sure, spelling, std::move(first)).Search(beginning);
}

}  // namespace glyphd::reader
