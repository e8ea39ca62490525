#include "ocr/train/aligning.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ocr/page/quantile.h"
#include "ocr/recognise/costs.h"

namespace glyphd::reader {
namespace {

constexpr float kUnreached = std::numeric_limits<float>::infinity();
constexpr int kLongestLigature = 3;
constexpr int kSlack = 4;  // Tokens at each end
constexpr float kLightestLetter = 0.25F;
constexpr float kAlignmentBeam = 90;
constexpr float kMissingToken = 18;
constexpr float kWrongWidth = 15;
constexpr float kUnknownBase = 0.1F;
constexpr float kNewLigature = 5;
constexpr float kInsideWord = 8;
constexpr float kWrongSpace = 10;
constexpr float kUnknownCut = 1;
constexpr float kKnownWidth = 8;
constexpr float kLowestLetter = 0.45F;
constexpr float kWidestStem = 0.5F;  // Both in text sizes

class LineAligner {
 public:
  LineAligner(const Lattice& lattice, UsualGaps gaps, std::span<const Token> text, TextSpan rough, const Guide& guide)
      : lattice_(lattice),
        text_(text),
        guide_(guide),
        rough_(rough),
        window_{std::max(0, rough.begin - kSlack), std::min(static_cast<int>(text.size()), rough.end + kSlack)},
        least_space_(gaps.LeastSpace()),
        cells_(lattice.nodes.size() * (window_.size() + 1)) {
    // A line of capitals may be of any size, whatever the text size is.
    const auto tokens = text.subspan(rough.begin, rough.size());
    if (4 * std::ranges::count(tokens, CharacterKind::kLower, &Token::kind) <
        std::ranges::count(tokens, CharacterKind::kUpper, &Token::kind)) {
      std::vector<int> heights;
      heights.reserve(lattice.slices.size());
      for (const Slice& slice : lattice.slices) heights.push_back(slice.box.Height());
      capitals_scale_ = static_cast<float>(Quantile(heights, 0.7) / (kCapitalHeight * lattice.text_size));
    }
    for (int token = window_.begin; token < window_.end; ++token) {
      auto& targets = targets_.emplace_back();
      Target target;
      for (int end = token; end < std::min(window_.end, token + kLongestLigature); ++end) {
        if (end > token && text[end].before != Break::kNone) break;
        target.label += text[end].label;
        target.width += WidthOf(text[end]);
        target.centres = CentresOf(target.label);
        targets.push_back(target);
      }
    }
    const Token hyphen{"-", U'-'};
    hyphen_ = {hyphen.label, WidthOf(hyphen), CentresOf(hyphen.label)};
  }

  Alignment Align() {
    for (int token = window_.begin; token < std::min(rough_.end, rough_.begin + kSlack + 1); ++token) {
      At(0, token).cost = static_cast<float>(std::abs(token - rough_.begin)) + EndingCost(token);
    }
    const int last = static_cast<int>(lattice_.slices.size());
    for (int node = 0; node <= last; ++node) LeaveNode(node);
    int best = rough_.end;
    const auto total = [&](int token) {
      const Cell& cell = At(last, token);
      return cell.cost + static_cast<float>(std::abs(token - rough_.end)) +
             EndingCost(token) * (cell.hyphen ? 1.0F : 2.0F);
    };
    for (int token = window_.begin; token <= window_.end; ++token) {
      if (total(token) < total(best)) best = token;
    }
    return TraceBack(last, best);
  }

 private:
  // One token or a few, as one character.
  struct Target {
    std::string label;
    float width = 0;
    const std::vector<Centre>* centres = nullptr;
  };
  struct Cell {
    float cost = kUnreached;
    int from_node = -1;
    int from_token = 0;
    int candidate = -1;
    float distance = 0;
    bool known = false;
    bool hyphen = false;
  };

  Cell& At(int node, int token) { return cells_[node * (window_.size() + 1) + token - window_.begin]; }
  [[nodiscard]] bool InsideWord(int token) const {
    return token < std::ssize(text_) && text_[token].before == Break::kNone;
  }

  // Of a line's beginning or ending before `token`.
  [[nodiscard]] float EndingCost(int token) const {
    if (token == std::ssize(text_) || text_[token].before == Break::kLine) return 0;
    return InsideWord(token) ? kInsideWord : kInsideWord / 2;
  }

  [[nodiscard]] const std::vector<Centre>* CentresOf(const std::string& label) const {
    const auto found = guide_.centres.find(label);
    return found == guide_.centres.end() ? nullptr : &found->second;
  }

  [[nodiscard]] float WidthOf(const Token& token) const {
    if (capitals_scale_ > 0 && token.kind == CharacterKind::kUpper) return capitals_scale_ * UsualWidth(token);
    const std::vector<Centre>* centres = CentresOf(token.label);
    if (centres == nullptr || centres->front().count < 3 || !centres->front().record.Knows(kWidth))
      return UsualWidth(token);
    return static_cast<float>(centres->front().record.metrics[kWidth]) / 32;
  }

  void Offer(int node, int token, const Cell& cell) {
    if (cell.cost < At(node, token).cost) At(node, token) = cell;
  }

  [[nodiscard]] float SpaceCost(int node, int token) const {
    if (node == 0) return 0;
    const float for_space = 20 * (lattice_.nodes[node].gap - least_space_);
    if (!InsideWord(token)) return std::clamp(-for_space, 0.0F, kWrongSpace);
    const bool beside_mark = !IsLetter(text_[token].kind) || !IsLetter(text_[token - 1].kind);
    return std::clamp(for_space, 0.0F, beside_mark ? 1.0F : kWrongSpace);
  }

  void LeaveNode(int node) {
    std::vector<int> tokens;
    float cheapest = kUnreached;
    for (int token = window_.begin; token <= window_.end; ++token) {
      if (token < window_.end) Offer(node, token + 1, {At(node, token).cost + kMissingToken, node, token});
      cheapest = std::min(cheapest, At(node, token).cost);
    }
    if (node == std::ssize(lattice_.slices)) return;
    for (int token = window_.begin; token <= window_.end; ++token) {
      const Cell& cell = At(node, token);
      if (cell.cost > cheapest + kAlignmentBeam) continue;
      tokens.push_back(token);
      Offer(node + 1, token,
            {.cost = cell.cost + DropCost(lattice_.slices[node]), .from_node = node, .from_token = token});
    }
    for (int at = lattice_.nodes[node].first_candidate; at < lattice_.nodes[node + 1].first_candidate; ++at) {
      const Shape shape(lattice_.records[at]);
      const Candidate& candidate = lattice_.candidates[at];
      const bool may_be_hyphen = candidate.end == std::ssize(lattice_.slices) && candidate.weight < 0.8F;
      for (const int token : tokens) {
        if (token == window_.end) continue;
        int end = token;
        for (const Target& target : targets_[token - window_.begin]) Pair(at, shape, {token, ++end}, target);
        if (may_be_hyphen && InsideWord(token) && IsLetter(text_[token].kind)) Pair(at, shape, {token, token}, hyphen_);
      }
    }
  }

  void Pair(int number, const Shape& shape, TextSpan tokens, const Target& target) {
    const Candidate& candidate = lattice_.candidates[number];
    const int cut_ends = (lattice_.nodes[candidate.first].cut > 0) + (lattice_.nodes[candidate.end].cut > 0);
    const bool one_piece = cut_ends == 0 && candidate.parts <= (candidate.accent < 0 ? 1 : 2);  // Perhaps with a dot
    if (tokens.size() > 1 && target.centres == nullptr && !one_piece) return;
    // A crumb that took the first letter of a ligature would leave the whole of that to the second.
    const bool cased = !tokens.empty() && (text_[tokens.begin].kind == CharacterKind::kLower ||
                                           text_[tokens.begin].kind == CharacterKind::kUpper);
    if (cased && candidate.box.Height() < kLowestLetter * lattice_.text_size) return;
    float width = static_cast<float>(candidate.box.Width() / lattice_.text_size);
    if (target.width <= kWidestStem && cut_ends == 0) width = std::max(width, target.width);  // It may lack serifs
    width += 0.3F;
    const float misfit = std::abs(width - target.width - 0.3F) / std::min(width, target.width + 0.3F);
    if (misfit > 1.5F) return;
    int score = kLoosestBound;
    if (target.centres != nullptr) {
      for (const Centre& centre : *target.centres) score = std::min(score, shape.Score(centre.shape));
    }
    // A form of an odd width costs more, or two wrong cuts that make up for each other would become forms for good.
    const float distance = std::sqrt(static_cast<float>(score));
    const float weight = DistanceWeight(candidate);
    const float unknown = (kUnknownBase + (1 - kUnknownBase) * candidate.weight) * guide_.unknown_distance +
                          kWrongWidth * misfit * (0.5F + misfit) +
                          kUnknownCut * static_cast<float>(cut_ends + candidate.parts - 1) +
                          kNewLigature * static_cast<float>(std::max(tokens.size() - 1, 0));
    const float cost = At(candidate.first, tokens.begin).cost + CandidateCost(lattice_, candidate) +
                       SpaceCost(candidate.first, tokens.begin) +
                       std::min(weight * distance + kKnownWidth * misfit, unknown);
    Offer(candidate.end, tokens.end,
          {cost, candidate.first, tokens.begin, number, distance, distance < guide_.unknown_distance, tokens.empty()});
  }

  Alignment TraceBack(int node, int token) {
    Alignment alignment{.span = {0, token}};
    while (At(node, token).from_node >= 0) {
      const Cell& cell = At(node, token);
      const TextSpan tokens{cell.from_token, token};
      if (cell.candidate >= 0) {
        const Target& target = cell.hyphen ? hyphen_ : targets_[tokens.begin - window_.begin][tokens.size() - 1];
        alignment.pairings.push_back({cell.candidate, tokens, target.label, cell.known, cell.distance});
      } else if (!tokens.empty() || lattice_.slices[cell.from_node].weight > kLightestLetter ||
                 !lattice_.slices[cell.from_node].whole) {
        alignment.pairings.push_back({.tokens = tokens});
      }
      node = cell.from_node;
      token = cell.from_token;
    }
    alignment.span.begin = token;
    std::ranges::reverse(alignment.pairings);
    return alignment;
  }

  const Lattice& lattice_;
  std::span<const Token> text_;
  const Guide& guide_;
  TextSpan rough_;
  TextSpan window_;
  float least_space_;
  float capitals_scale_ = 0;                  // In a line of capitals
  std::vector<std::vector<Target>> targets_;  // For each token of the window, those that begin there
  Target hyphen_;
  std::vector<Cell> cells_;  // For each node and position in the window
};

}  // namespace

Alignment AlignLine(const Lattice& lattice, UsualGaps gaps, std::span<const Token> text, TextSpan rough,
                    const Guide& guide) {
  constexpr std::size_t kMostCells = 4'000'000;  // Far beyond any line of print
  if (rough.empty() || lattice.nodes.size() * rough.size() > kMostCells) return {};
  return LineAligner(lattice, gaps, text, rough, guide).Align();
}

}  // namespace glyphd::reader
