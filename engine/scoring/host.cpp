#include "engine/scoring/host.h"

#include <algorithm>

#include "engine/scoring/host_work.h"
#include "engine/sieve/floors.h"

namespace glyphd {
namespace {

// Matches are ordered by score, then by index, which is the order of these keys.
std::uint64_t KeyOf(std::uint64_t score, std::uint32_t index) { return score << 32U | index; }

// These two need no table, so the compiler turns them into vector code. No sum passes 14,400.
std::uint16_t SquaredDistance(const Record& request, const Record& candidate) {
  std::uint16_t sum = 0;
  for (std::size_t pair = 0; pair < kCells / 2; ++pair) {
    const auto first = static_cast<std::int16_t>((request.cells[pair] >> 4U) - (candidate.cells[pair] >> 4U));
    const auto second = static_cast<std::int16_t>((request.cells[pair] & 15) - (candidate.cells[pair] & 15));
    sum += first * first + second * second;
  }
  return sum;
}

std::uint16_t SquaredDistance(const Box& point, const Box& box) {
  std::uint16_t sum = 0;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    const std::uint8_t level = point.low_levels[cell];
    const std::uint8_t gap = std::max(level, box.low_levels[cell]) - std::min(level, box.high_levels[cell]);
    sum += gap * gap;
  }
  return sum;
}

// One request's descent of a segment's tree, the nearer half first.
class HostWalk {
 public:
  HostWalk(const Scan& scan, const Floors& floors, std::size_t position)
      : scan_(scan),
        floors_(floors),
        position_(position),
        request_(scan.requests[position]),
        own_(Box::Of(request_, 0)),
        end_(scan.segment.CountBelow(request_.limit)),
        worst_(KeyOf(request_.bound, 0)) {}

  // Calls keep(key) for each match that is better than the key that `keep` last returned.
  // Returns how many candidates it never looked at.
  template <typename Keep>
  std::uint64_t Run(Keep keep) {
    if (scan_.shortlists == nullptr) return scan_.segment.Size() - Descend(scan_.segment.tree.nodes[0], keep);
    for (const std::uint32_t id : scan_.shortlists->For(position_)) {
      if (const auto index = scan_.segment.IndexOf(id)) Offer(*index, keep);
    }
    return 0;
  }

 private:
  template <typename Keep>
  void Offer(std::uint32_t index, Keep& keep) {
    const Record& candidate = scan_.segment.records[index];
    if (index >= end_ || (candidate.classes & request_.classes) == 0) return;
    if (scan_.eligible != nullptr && !scan_.eligible->Test(index)) return;
    std::uint32_t score = ScoreOfMetrics(scan_.model.tables, request_, candidate);
    if (floors_.square_weight) {
      score += *floors_.square_weight * SquaredDistance(request_, candidate);
    } else {
      score = AddCellsUpTo(scan_.model.tables, request_, candidate, score, (worst_ >> 32U) + 1);
    }
    const std::uint64_t key = KeyOf(score, index);
    if (key < worst_) worst_ = keep(key);
  }

  // No entry in the box has a lower key.
  [[nodiscard]] std::uint64_t Bound(const Box& box) const {
    if (box.first_index >= end_ || (box.classes & request_.classes) == 0) return KeyOf(kLoosestBound, 0);
    std::uint32_t bound = 0;
    if (floors_.square_weight) {
      bound = *floors_.square_weight * SquaredDistance(own_, box);
    } else {
      for (std::size_t cell = 0; cell < kCells; ++cell) {
        bound += floors_.cell[own_.low_levels[cell]][box.low_levels[cell]][box.high_levels[cell]];
      }
    }
    for (std::size_t metric = 0; metric < kMetrics; ++metric) {
      bound += floors_.metrics[metric][std::max({0, own_.low_metrics[metric] - box.high_metrics[metric],
                                                 box.low_metrics[metric] - own_.high_metrics[metric]})];
    }
    return KeyOf(bound, box.first_index);
  }

  // Returns how many candidates it looked at.
  template <typename Keep>
  std::uint32_t Descend(const Tree::Node& node, Keep& keep) {
    const Tree& tree = scan_.segment.tree;
    if (node.IsLeaf()) {
      for (const std::uint32_t index : tree.Indexes(node)) {
        __builtin_prefetch(&scan_.segment.records[index].cells);
        __builtin_prefetch(&scan_.segment.records[index].classes);
      }
      for (const std::uint32_t index : tree.Indexes(node)) Offer(index, keep);
      return node.count;
    }
    std::pair near(Bound(tree.nodes[node.left].box), node.left);
    std::pair far(Bound(tree.nodes[node.left + 1].box), node.left + 1);
    if (far < near) std::swap(near, far);
    const std::uint32_t seen = near.first < worst_ ? Descend(tree.nodes[near.second], keep) : 0;
    return seen + (far.first < worst_ ? Descend(tree.nodes[far.second], keep) : 0);
  }

  const Scan& scan_;
  const Floors& floors_;
  std::size_t position_;
  Record request_;
  Box own_;
  std::uint32_t end_;
  std::uint64_t worst_;
};

class HostBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view Name() const override { return "host"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return "host"; }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const std::uint32_t k = ranking.k;
    const Column* const groups = ranking.groups;
    const HostWork timer(Name(), scan, work);
    const Floors& floors = FloorsOf(scan.model);
    const auto group_of = [groups](std::uint64_t key) {
      const auto index = static_cast<std::uint32_t>(key);
      return groups != nullptr ? groups->words[index] : index;
    };
    std::vector<std::uint64_t> kept;
    for (std::size_t position = 0; position < scan.requests.size(); ++position) {
      const std::uint16_t bound = scan.requests[position].bound;
      kept.clear();
      work.skipped_pairs += HostWalk(scan, floors, position).Run([&](std::uint64_t key) {
        const auto rival = std::ranges::find(kept, group_of(key), group_of);
        if (rival == kept.end() || key < *rival) {
          if (rival != kept.end()) kept.erase(rival);
          kept.insert(std::ranges::lower_bound(kept, key), key);
          if (kept.size() > k) kept.pop_back();
        }
        const std::uint64_t past_margin = KeyOf((kept.front() >> 32U) + ranking.margin + 1, 0);
        return std::min(kept.size() == k ? kept.back() : KeyOf(bound, 0), past_margin);
      });
      for (std::size_t rank = 0; rank < k; ++rank) {
        results[position * k + rank] = rank < kept.size()
                                           ? Result{scan.segment.ids[static_cast<std::uint32_t>(kept[rank])],
                                                    static_cast<std::uint16_t>(kept[rank] >> 32U)}
                                           : Result{kNoMatch, bound};
      }
    }
    ApplyMargin(scan.requests, ranking, results);
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    const HostWork timer(Name(), scan, work);
    const Floors& floors = FloorsOf(scan.model);
    for (std::uint32_t position = 0; position < scan.requests.size() && matches.size() <= max_matches; ++position) {
      work.skipped_pairs += HostWalk(scan, floors, position).Run([&](std::uint64_t key) {
        matches.push_back(
            {position, scan.segment.ids[static_cast<std::uint32_t>(key)], static_cast<std::uint32_t>(key >> 32U)});
        return KeyOf(scan.requests[position].bound, 0);
      });
    }
    return matches.size() <= max_matches;
  }

 private:
  [[nodiscard]] const Floors& FloorsOf(const Model& model) const {
    return model.attachments.Get(floors_, [&] { return Floors(model.tables); });
  }

  AttachmentKey<Floors> floors_;
};

}  // namespace

std::unique_ptr<Backend> MakeHostBackend() { return std::make_unique<HostBackend>(); }

}  // namespace glyphd
