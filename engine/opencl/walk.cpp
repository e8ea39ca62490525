#include "engine/opencl/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "engine/opencl/costs.h"
#include "engine/opencl/launcher.h"

namespace glyphd {
namespace {

cl::Kernel BuildWalk(const Device& device, const WalkKernel& kernel, const Tuning& tuning) {
  std::string options =
      fmt::format("-DLANES={} -DSTEP={} -DNATIVE={:d} -DTILE_REQUESTS={} -DSCAN_REQUESTS={} -DCACHED_KIB={}",
                  kernel.shape.lanes, kernel.shape.step, kernel.native, tuning.at("tile_requests"),
                  tuning.at("scan_requests"), tuning.at("cached_kib"));
  if (tuning.contains("group_pairs")) options += fmt::format(" -DGROUP_PAIRS={}", tuning.at("group_pairs"));
  return {device.Build(kernel.source, options), "answer"};
}

class Walk final : public Kernel {
 public:
  Walk(const Device& device, const WalkKernel& kernel, const Tuning& tuning, const OpenClOptions& options)
      : device_(device),
        shape_(kernel.shape),
        sieve_(options.sieve),
        requests_per_item_(tuning.at("requests_per_item")),
        kernel_(BuildWalk(device, kernel, tuning)),
        group_size_(std::min<std::size_t>(tuning.at("work_group_size"),
                                          kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.handle))),
        no_column_(device.Upload(nullptr, 0)),
        launcher_(device, options.launch_timeout) {}

  void Prepare(const Model& model, const Segment& segment) override {
    CostsOf(model);
    TilesOf(segment);
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const std::uint32_t k = ranking.k;
    const Column* const groups = ranking.groups;
    Prepare(scan.model, scan.segment);
    const std::lock_guard lock(mutex_);
    const Outcome outcome = Launch(scan, {.k = k}, groups, results.size_bytes(), work);
    const auto start = std::chrono::steady_clock::now();
    std::memcpy(results.data(), outcome.output, results.size_bytes());
    work.transfer += std::chrono::steady_clock::now() - start;
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    constexpr std::size_t kMostMatches = std::size_t{1} << 30U;  // Leaves the 32-bit counter room to overshoot
    Prepare(scan.model, scan.segment);
    const std::lock_guard lock(mutex_);
    const auto allowed =
        static_cast<std::uint32_t>(std::min(max_matches - std::min(max_matches, matches.size()), kMostMatches));
    std::size_t room = std::min<std::uint64_t>(
        {scan.Pairs(), allowed, 4096 + scan.requests.size() * std::max<std::size_t>(8, 2 * matches_per_request_)});
    while (true) {
      const Outcome outcome = Launch(scan, {.match_room = static_cast<std::uint32_t>(room), .give_up_at = allowed + 1},
                                     nullptr, room * sizeof(Match), work);
      const std::size_t count = outcome.counters.matches;
      if (count > scan.Pairs()) throw Error(ErrorKind::kDevice, "the device counted more matches than candidates");
      if (count > allowed) return false;
      if (count > room) {
        room = count;
        continue;
      }
      const std::span found(reinterpret_cast<const Match*>(outcome.output), count);
      const auto stray = [&](const Match& match) {
        return match.request >= scan.requests.size() || match.id > scan.segment.ids.back();
      };
      if (std::ranges::any_of(found, stray)) throw Error(ErrorKind::kDevice, "the device gave a match out of range");
      matches.insert(matches.end(), found.begin(), found.end());
      matches_per_request_ = std::min<std::size_t>(count / scan.requests.size(), 64);
      return true;
    }
  }

 private:
  struct Outcome {
    layout::Counters counters;
    const std::byte* output;  // Until the next launch
  };

  const cl::Buffer& CostsOf(const Model& model) const {
    return model.attachments.Get(costs_, [&] { return device_.Upload(std::vector{PackCosts(model.tables)}); });
  }
  const Tiles& TilesOf(const Segment& segment) const {
    return segment.attachments.Get(tiles_, [&] { return PackTiles(device_, segment, shape_); });
  }
  const cl::Buffer& BufferOf(const Column* column) const {
    if (column == nullptr) return no_column_;
    return column->attachments->Get(columns_, [&] { return device_.Upload(column->words); });
  }

  const cl::Buffer& GroupsOf(const Column* groups, const Tiles& tiles) const {
    if (groups == nullptr) return no_column_;
    return groups->attachments->Get(columns_, [&] { return device_.Upload(PackGroups(tiles, shape_, groups->words)); });
  }

  // Lays the buffer out as requests, shortlist ranges, listed ids, counters and output, and fills in the input.
  std::span<std::byte> Stage(const Scan& scan, std::size_t output_bytes, layout::Launch& launch) {
    const Shortlists shortlists = scan.shortlists != nullptr ? *scan.shortlists : Shortlists();
    // The scan may be a slice of a larger job: send only the ids that its ranges span.
    std::uint32_t first_listed = shortlists.ids.size();
    std::uint32_t end_listed = 0;
    for (const Shortlists::Range& range : shortlists.ranges) {
      first_listed = std::min(first_listed, range.first);
      end_listed = std::max(end_listed, range.first + range.count);
    }
    const auto listed = shortlists.ids.subspan(first_listed, std::max(first_listed, end_listed) - first_listed);
    launch.ranges_at = scan.requests.size_bytes() / 8;
    launch.listed_at = launch.ranges_at + shortlists.ranges.size();
    launch.counters_at = launch.listed_at + (listed.size() + 1) / 2;

    const auto buffer =
        launcher_.Reserve(std::size_t{8} * launch.counters_at + sizeof(layout::Counters) + output_bytes);
    const auto put = [&](std::size_t word, auto values) {
      if (!values.empty()) std::memcpy(&buffer[8 * word], values.data(), values.size_bytes());
    };
    put(0, scan.requests);
    for (std::size_t word = launch.ranges_at; const Shortlists::Range& range : shortlists.ranges) {
      const Shortlists::Range moved{range.first - first_listed, range.count};
      put(word++, std::span(&moved, 1));
    }
    put(launch.listed_at, listed);
    const layout::Counters zeros{};
    put(launch.counters_at, std::span(&zeros, 1));
    return buffer;
  }

  Outcome Launch(const Scan& scan, layout::Launch launch, const Column* groups, std::size_t output_bytes, Work& work) {
    const auto start = std::chrono::steady_clock::now();
    const Tiles& tiles = TilesOf(scan.segment);
    // Work-items take their requests from a counter, so a processor needs only one item for each of its threads.
    const std::size_t most_items = group_size_ * device_.info.compute_units * (device_.info.gpu ? 16 : 1);
    launch.requests = scan.requests.size();
    // A launch lasts until its last helping is done, so a helping is a small part of an item's share.
    const std::size_t share = launch.requests / most_items;
    launch.requests_per_item =
        std::clamp<std::size_t>(std::max(share / 32, std::min<std::size_t>(share / 2, 16)), 1, requests_per_item_);
    launch.sieve = sieve_ && tiles.depth < layout::kMaxOpenNodes ? 1 : 0;
    launch.entries = scan.segment.Size();
    launch.leaves = tiles.leaf_entries.size();
    launch.root = tiles.root;
    launch.best_first_nodes = layout::kMaxOpenNodes - tiles.depth;
    launch.has_eligible = scan.eligible != nullptr ? 1 : 0;
    launch.has_groups = groups != nullptr ? 1 : 0;
    launch.node_groups_at = launch.leaves * shape_.lanes;
    launch.entry_groups_at = launch.node_groups_at + tiles.column_entries.size();
    launch.has_shortlists = scan.shortlists != nullptr ? 1 : 0;
    const std::span<std::byte> buffer = Stage(scan, output_bytes, launch);

    kernel_.setArg(0, launch);
    for (cl_uint position = 1; const cl::Buffer* argument :
                               {&CostsOf(scan.model), &tiles.nodes, &tiles.leaves, &tiles.planes, &tiles.records,
                                &tiles.ids, &BufferOf(scan.eligible), &GroupsOf(groups, tiles), &launcher_.Buffer()}) {
      kernel_.setArg(position++, *argument);
    }
    work.transfer += std::chrono::steady_clock::now() - start;
    const std::size_t counters_start = std::size_t{8} * launch.counters_at;
    const std::size_t output_start = counters_start + sizeof(layout::Counters);
    const std::size_t items = std::min<std::size_t>(most_items, launch.requests);
    launcher_.Send(0, output_start);
    launcher_.Launch(kernel_, (items + group_size_ - 1) / group_size_ * group_size_, group_size_);
    launcher_.Fetch(counters_start, buffer.size());
    launcher_.Wait(work);

    Outcome outcome{.output = buffer.data() + output_start};
    std::memcpy(&outcome.counters, &buffer[counters_start], sizeof outcome.counters);
    const std::uint64_t pairs = scan.Pairs();
    work.pairs += pairs;
    if (scan.shortlists == nullptr)
      work.skipped_pairs += pairs - std::min(pairs, outcome.counters.leaves * shape_.lanes);
    return outcome;
  }

  const Device device_;
  const TileShape shape_;
  const bool sieve_;
  const std::uint32_t requests_per_item_;
  const AttachmentKey<cl::Buffer> costs_;
  const AttachmentKey<Tiles> tiles_;
  const AttachmentKey<cl::Buffer> columns_;

  std::mutex mutex_;
  cl::Kernel kernel_;
  const std::size_t group_size_;
  const cl::Buffer no_column_;
  Launcher launcher_;
  std::size_t matches_per_request_ = 0;  // In the last scan: a guess at the room that the next one needs
};

}  // namespace

std::unique_ptr<Kernel> MakeWalk(const Device& device, const WalkKernel& kernel, const Tuning& tuning,
                                 const OpenClOptions& options) {
  return std::make_unique<Walk>(device, kernel, tuning, options);
}

}  // namespace glyphd
