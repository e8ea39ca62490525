#include "ocr/recognise/lattice.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "glyphd/encoder.h"
#include "ocr/layout/text_size.h"

namespace glyphd::reader {
namespace {

// Lengths are in text sizes.
constexpr float kNarrowestToCut = 0.7F;
constexpr float kNarrowestSlice = 0.22F;
constexpr float kThickestCut = 0.6F;
constexpr float kShallowestValley = 0.09F;
constexpr float kWidestCandidate = 2.6F;
constexpr float kWidestBroken = 3;
constexpr float kWidestWhole = 4;
constexpr float kWidestInnerGap = 0.45F;
constexpr float kWidestCrack = 0.12F;   // A wider gap is seldom within a letter that is also cut from its neighbour,
constexpr float kWidestWithGap = 1.9F;  // or as wide as this, or closer than that to both neighbours
constexpr float kItalicSlant = 0.27F;
constexpr int kSlantReach = 3;  // In pieces
constexpr int kMostSlices = 8;
constexpr float kTallestSmallFigure = 1.3F;
constexpr float kLowestAccent = 0.8F;
constexpr float kHeaviestSpeck = 0.15F;
constexpr float kHeaviestAccent = 0.4F;  // Left out like a speck, where the library has only the plain letter

// The columns at which a component is thin, counted from its left edge, with both edges.
std::vector<int> ThinPlaces(const std::vector<int>& profile, double size) {
  const int width = static_cast<int>(profile.size());
  const int least = std::max(2, static_cast<int>(std::lround(kNarrowestSlice * size)));
  std::vector<int> cuts{0, width};
  if (width <= kNarrowestToCut * size) return cuts;
  const int reach = std::max(1, static_cast<int>(std::lround(size / 16)));
  std::vector<std::pair<int, int>> places;  // The smoothed thickness, and the column
  for (int x = least; x <= width - least; ++x) {
    const int thickness = std::min(profile[x - 1], profile[x]);
    if (thickness > kThickestCut * size) continue;
    const auto near = std::span(profile).subspan(x - reach, 2 * reach);
    places.emplace_back(std::reduce(near.begin(), near.end()) + reach * thickness, x);
  }
  std::ranges::sort(places);
  for (const auto& [smoothed, x] : places) {
    const auto next = std::ranges::lower_bound(cuts, x);
    if (*next - x < least || x - next[-1] < least) continue;
    const int lower_peak = std::min(*std::max_element(profile.begin() + next[-1], profile.begin() + x),
                                    *std::max_element(profile.begin() + x, profile.begin() + *next));
    if (lower_peak - std::min(profile[x - 1], profile[x]) >= kShallowestValley * size) cuts.insert(next, x);
  }
  return cuts;
}

class LineCutter {
 public:
  LineCutter(const Components& components, const LayoutLine& line, double text_size, double typical_ink)
      : components_(components), line_(line), size_(text_size), letter_ink_(typical_ink * text_size * text_size) {}

  Lattice Cut() && {
    lattice_.text_size = size_;
    // One letter says little of its slant, so its neighbours have a say.
    std::vector<double> gains{0};
    for (const Piece& piece : line_.pieces) {
      const auto sharpness = [&](float slant) {
        const std::vector<int> profile = ProfileOf(piece, {slant, MiddleAt(piece.box)}).second;
        return std::inner_product(profile.begin(), profile.end(), profile.begin(), 0.0);
      };
      double gain = 0;
      if (piece.box.Height() >= kLeastBodyHeight * size_) {
        const double slanted = sharpness(kItalicSlant);
        gain = slanted - sharpness(0);
        if (gain > 0) gain = std::min(gain, slanted - sharpness(-kItalicSlant));  // An upright w leans both ways
      }
      gains.push_back(gains.back() + gain);
    }
    for (int at = 0, count = static_cast<int>(line_.pieces.size()); at < count; ++at) {
      const bool italic = gains[std::min(at + kSlantReach + 1, count)] > gains[std::max(at - kSlantReach, 0)];
      AddSlices(line_.pieces[at], {italic ? kItalicSlant : 0, MiddleAt(line_.pieces[at].box)});
    }
    std::ranges::stable_sort(slices_, {}, &CutSlice::order);
    lattice_.slices.assign(slices_.begin(), slices_.end());
    MeasureNodes();
    for (int first = 0; first < std::ssize(slices_); ++first) {
      lattice_.nodes[first].first_candidate = static_cast<int>(lattice_.candidates.size());
      AddCandidatesFrom(first);
    }
    lattice_.nodes.back().first_candidate = static_cast<int>(lattice_.candidates.size());
    return std::move(lattice_);
  }

 private:
  // Italic is cut and measured along its stems.
  struct Shear {
    float slant = 0;
    int level = 0;  // The row that stays in its place

    // How far row `y` moves to the right for the stems to be upright.
    [[nodiscard]] int At(int y) const {
      return static_cast<int>(slant * static_cast<float>(y - level + kMaxGlyphSide)) -
             static_cast<int>(slant * kMaxGlyphSide);
    }
  };

  struct CutSlice : Slice {
    Shear shear;
    int from = 0;  // Its edges, once it is sheared
    int to = 0;
    int order = from + to;
    float cut_before = 0;
    bool raised = false;           // Its whole component lies above the short letters
    std::span<const InkRun> runs;  // Its component's, in its rows
  };

  [[nodiscard]] bool IsDropCapital(int slice) const { return slices_[slice].kind == Piece::Kind::kDropCapital; }

  [[nodiscard]] int MiddleAt(const Box& box) const {
    return static_cast<int>(line_.baseline.At(box.CentreX()).value_or(line_.box.bottom) - size_ / 2);
  }

  // The first column of the sheared piece, and the ink in each from there.
  [[nodiscard]] std::pair<int, std::vector<int>> ProfileOf(const Piece& piece, Shear shear) const {
    const auto [least, most] = std::minmax({shear.At(piece.box.top), shear.At(piece.box.bottom)});
    const int first = piece.box.left + least;
    std::vector<int> profile(piece.box.right + most - first + 1);
    for (const InkRun& run : components_.RunsOf(piece.component)) {
      const int moved = shear.At(run.y) - first;
      ++profile[run.left + moved];
      --profile[run.right + moved];
    }
    std::partial_sum(profile.begin(), profile.end(), profile.begin());
    while (profile.back() == 0) profile.pop_back();
    const auto blank = std::ranges::find_if(profile, [](int ink) { return ink > 0; }) - profile.begin();
    profile.erase(profile.begin(), profile.begin() + blank);
    return {first + blank, std::move(profile)};
  }

  void AddSlices(const Piece& piece, Shear shear) {
    const Box& box = piece.box;
    const auto runs = components_.RunsOf(piece.component);
    if (piece.kind == Piece::Kind::kDropCapital)
      return slices_.push_back({{{box, 1, box.left, box.right}, piece.component, true, piece.kind},
                                {},
                                box.left,
                                box.right,
                                box.left + box.right,
                                0,
                                false,
                                runs});
    const auto [first, profile] = ProfileOf(piece, shear);
    const std::vector<int> cuts = ThinPlaces(profile, size_);
    for (std::size_t at = 1; at < cuts.size(); ++at) {
      CutSlice slice = Measure(runs, shear, first + cuts[at - 1], first + cuts[at]);
      if (slice.weight == 0) continue;
      slice.component = piece.component;
      slice.kind = piece.kind;
      slice.whole = cuts.size() == 2;
      slice.raised = box.bottom < line_.baseline.At(box.CentreX()).value_or(0) - kLowestAccent * size_;
      slice.runs = components_.RunsOf(piece.component, slice.box.top, slice.box.bottom);
      if (at > 1)
        slice.cut_before =
            static_cast<float>(std::max(std::min(profile[cuts[at - 1] - 1], profile[cuts[at - 1]]), 1) / size_);
      // A tail or a hook stays with its letter, however far it reaches under or over the next.
      if (at > 1 && slice.left >= slice.right) slice.order = slices_.back().order;
      slices_.push_back(slice);
    }
  }

  [[nodiscard]] CutSlice Measure(std::span<const InkRun> runs, Shear shear, int from, int to) const {
    const double baseline = line_.baseline.At((from + to) / 2.0).value_or(line_.box.bottom);
    CutSlice slice{{{{INT_MAX, INT_MAX, INT_MIN, INT_MIN}, 0, to, from}}, shear, from, to};
    int pixels = 0;
    for (const InkRun& run : runs) {
      const int moved = shear.At(run.y);
      const int left = std::max(run.left + moved, from);
      const int right = std::min(run.right + moved, to);
      if (left >= right) continue;
      pixels += right - left;
      slice.box = slice.box.Union({left - moved, run.y, right - moved, run.y + 1});
      if (run.y < baseline - size_ || run.y >= baseline) continue;
      slice.left = std::min(slice.left, left);
      slice.right = std::max(slice.right, right);
    }
    slice.weight = static_cast<float>(pixels / letter_ink_);
    return slice;
  }

  // Of those slices that reach among the short letters, or else of all.
  [[nodiscard]] Candidate Join(int first, int end, int omitted) const {
    Candidate joined{{slices_[first].box, 0, INT_MAX, INT_MIN}, first, end, omitted, 0};
    for (int at = first; at < end; ++at) {
      if (at == omitted) continue;
      const Slice& slice = slices_[at];
      joined.box = joined.box.Union(slice.box);
      joined.weight += slice.weight;
      joined.parts += std::none_of(&slices_[first], &slices_[at],
                                   [&](const Slice& earlier) { return earlier.component == slice.component; });
      if (slice.left >= slice.right) continue;
      joined.left = std::min(joined.left, slice.left);
      joined.right = std::max(joined.right, slice.right);
    }
    if (joined.left > joined.right) std::tie(joined.left, joined.right) = std::pair(joined.box.left, joined.box.right);
    return joined;
  }

  void MeasureNodes() {
    const int count = static_cast<int>(slices_.size());
    lattice_.nodes.resize(count + 1);
    for (int at = 1; at < count; ++at) {
      lattice_.nodes[at].gap = lattice_.Gap(Near(at - 1, -1), Near(at, 1));
      if (slices_[at].cut_before == 0) continue;
      for (int node = at; node > 0; --node) {
        lattice_.nodes[node].cut += slices_[at].cut_before;
        if (slices_[node - 1].component == slices_[at].component) break;
      }
    }
  }

  // The slice at `at`, with those that it overlaps in the direction `step`: an accent with its letter.
  [[nodiscard]] Candidate Near(int at, int step) const {
    int last = at;
    while (std::abs(last - at) < 2 && last + step >= 0 && last + step < std::ssize(slices_) &&
           slices_[last + step].box.OverlapX(slices_[at].box) > 0) {
      last += step;
    }
    return Join(std::min(at, last), std::max(at, last) + 1, -1);
  }

  void AddCandidatesFrom(int first) {
    const int last_end = std::min(static_cast<int>(slices_.size()), first + kMostSlices);
    int right = slices_[first].box.right;
    int accents = 0;
    double gap = 0;
    for (int end = first + 1; end <= last_end; ++end) {
      gap = std::max(gap, (slices_[end - 1].box.left - right) / size_);
      if (gap > kWidestInnerGap) break;
      if (end > first + 1 && (IsDropCapital(first) || IsDropCapital(end - 1))) break;
      right = std::max(right, slices_[end - 1].box.right);
      const Candidate all = Join(first, end, -1);
      const double width = all.box.Width() / size_;
      const bool whole = lattice_.nodes[first].cut == 0 && lattice_.nodes[end].cut == 0;
      accents += slices_[end - 1].raised && slices_[end - 1].cut_before == 0;
      const float widest_uncut = all.parts - accents == 1 ? kWidestWhole : kWidestBroken;
      if (end > first + 1 && width > (whole ? widest_uncut : kWidestCandidate)) continue;
      const float room = std::max(lattice_.nodes[first].gap, lattice_.nodes[end].gap);
      const bool at_an_end = first == 0 || end == std::ssize(slices_);
      if (gap > kWidestCrack && (!whole || width > kWidestWithGap || (!at_an_end && gap > room + kWidestCrack)))
        continue;
      Add(all);
      if (whole && all.parts == 1 && StandsApart(first, end) && MayBeSmallFigure(all)) Add(all, /*own_size=*/true);
      for (int speck = first + 1; speck + 1 < end && whole && all.parts - accents <= 3; ++speck) {
        if (slices_[speck].whole && slices_[speck].weight < (slices_[speck].raised ? kHeaviestAccent : kHeaviestSpeck))
          Add(Join(first, end, speck));
      }
    }
  }

  // As the number of a verse or a page does, which often has a size of its own.
  [[nodiscard]] bool StandsApart(int first, int end) const {
    const auto is_edge = [&](int node) {
      return node == 0 || node == std::ssize(slices_) || lattice_.nodes[node].gap > kStretchGap;
    };
    while (!is_edge(first) && end - first <= kMostSlices) --first;
    while (!is_edge(end) && end - first <= kMostSlices) ++end;
    return end - first <= kMostSlices && end - first < std::ssize(slices_);
  }

  [[nodiscard]] bool MayBeSmallFigure(const Candidate& candidate) const {
    const Box& box = candidate.box;
    return box.Height() > kLowestAccent * size_ && box.Height() < kTallestSmallFigure * size_ &&
           std::abs(box.bottom - line_.baseline.At(box.CentreX()).value_or(0)) < kWidestCrack * size_;
  }

  void Add(Candidate candidate, bool own_size = false) {
    if (std::max(candidate.box.Width(), candidate.box.Height()) > kMaxGlyphSide) return;
    members_.clear();
    for (int at = candidate.first; at < candidate.end; ++at) {
      if (at != candidate.omitted) members_.push_back(at);
    }
    lattice_.records.push_back(EncodeMembers(own_size));
    if (std::erase_if(members_, [&](int at) { return !slices_[at].raised; }) > 0 && !members_.empty()) {
      const auto [found, is_new] = accents_.try_emplace(members_, lattice_.accents.size());
      if (is_new) lattice_.accents.push_back(EncodeMembers());
      candidate.accent = found->second;
    }
    lattice_.candidates.push_back(candidate);
  }

  Record EncodeMembers(bool own_size = false) {
    Box box = slices_[members_[0]].box;
    for (const int at : members_) box = box.Union(slices_[at].box);
    pixels_.assign(static_cast<std::size_t>(box.Width()) * box.Height(), 255);
    for (const int at : members_) {
      const CutSlice& slice = slices_[at];
      for (const InkRun& run : slice.runs) {
        const int moved = slice.shear.At(run.y);
        const int left = std::max(run.left, slice.from - moved);
        const int length = std::min(run.right, slice.to - moved) - left;
        if (length > 0) std::fill_n(&pixels_[(run.y - box.top) * box.Width() + left - box.left], length, 0);
      }
    }
    const auto fine = [](double pixels) { return static_cast<int>(std::lround(pixels * Placement::kUnit)); };
    Placement placement{fine(size_)};
    if (const auto y = line_.baseline.At(box.CentreX())) placement.baseline = fine(*y - box.top);
    if (own_size || IsDropCapital(members_[0])) placement = {fine(box.Height() / kCapitalHeight), fine(box.Height())};
    return Encode({pixels_, box.Width(), box.Height()}, placement);
  }

  const Components& components_;
  const LayoutLine& line_;
  double size_;
  double letter_ink_;
  std::vector<CutSlice> slices_;
  std::vector<int> members_;                 // The slices that are being encoded
  std::map<std::vector<int>, int> accents_;  // By their slices
  std::vector<std::uint8_t> pixels_;
  Lattice lattice_;
};

}  // namespace

double TypicalInk(const Layout& layout) {
  const double size = layout.text_size;
  std::vector<double> densities;  // Ink for each unit of width, which touching and broken letters hardly change
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& line : region.lines) {
      for (const Piece& piece : line.pieces) {
        if (piece.box.Height() < 0.7 * size) continue;
        densities.push_back(static_cast<double>(layout.components.All()[piece.component].ink) / piece.box.Width() /
                            size);
      }
    }
  }
  if (densities.empty()) return 0.4;
  std::ranges::nth_element(densities, densities.begin() + std::ssize(densities) / 2);
  return 0.85 * densities[densities.size() / 2];
}

Lattice CutLine(const Components& components, const LayoutLine& line, double text_size, double typical_ink) {
  return LineCutter(components, line, text_size, typical_ink).Cut();
}

}  // namespace glyphd::reader
