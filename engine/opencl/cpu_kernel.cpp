#include "engine/opencl/cpu_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/model/mutex.h"
#include "engine/opencl/cpu_costs.h"
#include "engine/opencl/launcher.h"

namespace glyphd {
namespace {

// Requests stand in lists by 16-bit numbers, in whole vectors.
std::uint32_t SlotsFor(const Tuning& tuning) {
  return (std::min(tuning.at("requests_per_item"), 16384U) + 63) / 64 * 64;
}

// The more matches a request keeps, the more places it must see before they are good enough to rule much out. Other
// labels may lie far off, unless a margin leaves them out.
void ChooseHomes(cpu_layout::Launch& launch) {
  const bool looks_far = launch.has_groups != 0 && launch.k > 2 && launch.margin == kLoosestBound;
  launch.home_branches = looks_far ? 4 : 1;
  launch.home_leaves = launch.k == 1 ? 1 : 3;
}

class CpuKernel final : public Kernel {
 public:
  CpuKernel(const Device& device, const CpuProgram& program, const Tuning& tuning, const OpenClOptions& options)
      : device_(device),
        scorer_(program.scorer),
        lanes_(program.lanes),
        sieve_(options.sieve),
        slots_(SlotsFor(tuning)),
        scratch_bytes_(8 * cpu_layout::kMostKeys + (slots_ + 128) * (scorer_ == CellScorer::kCodes ? 1088 : 640)),
        no_column_(device.Upload(nullptr, 0)),
        kernel_(device.Build(program.source, fmt::format("-DLANES={} -DNATIVE={:d} -DVNNI={:d} -DCOMPRESS={:d} "
                                                         "-DTILE_REQUESTS={} -DMAX_SLOTS={} -DSCRATCH_BYTES={}",
                                                         lanes_, program.native, program.vnni, program.compress,
                                                         tuning.at("tile_requests"), slots_, scratch_bytes_)),
                "answer"),
        launcher_(device, options.launch_timeout) {}

  void Prepare(const Model& model, const Segment& segment) override {
    CostsOf(model);
    CopyOf(segment);
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    Prepare(scan.model, scan.segment);
    const cl::Buffer& groups = GroupsOf(ranking.groups, scan.segment);
    const Lock lock(mutex_);
    const Outcome outcome =
        Launch(scan, {.k = ranking.k, .margin = ranking.margin, .has_groups = ranking.groups != nullptr}, groups,
               results.size_bytes(), work);
    const auto start = std::chrono::steady_clock::now();
    std::memcpy(results.data(), outcome.output, results.size_bytes());
    work.transfer += std::chrono::steady_clock::now() - start;
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    constexpr std::size_t kMostMatches = std::size_t{1} << 30U;  // Leaves the 32-bit counter room to overshoot
    // Room that is not used costs nothing, since its pages are never touched, and too little costs a second launch.
    constexpr std::size_t kFirstRoom = std::size_t{1} << 21U;
    Prepare(scan.model, scan.segment);
    const Lock lock(mutex_);
    const auto allowed =
        static_cast<std::uint32_t>(std::min(max_matches - std::min(max_matches, matches.size()), kMostMatches));
    std::size_t room = std::min<std::uint64_t>({scan.Pairs(), allowed, kFirstRoom + 8 * scan.requests.size()});
    while (true) {
      const Outcome outcome = Launch(scan, {.match_room = static_cast<std::uint32_t>(room), .give_up_at = allowed + 1},
                                     no_column_, room * sizeof(Match), work);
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
      return true;
    }
  }

 private:
  struct SegmentCopy {
    cl::Buffer tiles;
    cl::Buffer records;
    cl::Buffer ids;
  };

  struct Outcome {
    cpu_layout::Counters counters;
    const std::byte* output;  // Until the next launch
  };

  const cl::Buffer& CostsOf(const Model& model) const {
    return model.attachments.Get(costs_, [&] { return device_.Upload(std::vector{PackCosts(model.tables)}); });
  }

  const SegmentCopy& CopyOf(const Segment& segment) const {
    if (segment.Size() > cpu_layout::kMostEntries) throw Error(ErrorKind::kLimit, "a segment has too many entries");
    return segment.attachments.Get(copies_, [&] {
      cl::Buffer tiles = device_.Upload(PackTiles(segment, scorer_, lanes_));
      return SegmentCopy{std::move(tiles), device_.Upload(segment.records), device_.Upload(segment.ids)};
    });
  }

  const cl::Buffer& BufferOf(const Column* column) const {
    if (column == nullptr) return no_column_;
    return column->attachments->Get(columns_, [&] { return device_.Upload(column->words); });
  }

  const cl::Buffer& GroupsOf(const Column* groups, const Segment& segment) const {
    if (groups == nullptr) return no_column_;
    return groups->attachments->Get(columns_, [&] { return device_.Upload(PackGroups(segment, groups->words)); });
  }

  // How many requests a work-item takes at a time: as many as it takes for each leaf to serve several, in equal shares.
  [[nodiscard]] std::uint32_t RequestsPerItem(const Scan& scan, std::uint32_t row_keys) const {
    const std::size_t items = device_.info.compute_units;
    const std::size_t most = scan.shortlists != nullptr ? 64 : std::max<std::size_t>(scan.segment.Size() / 4, 1024);
    const std::size_t round =
        items * std::min<std::size_t>({most, slots_, cpu_layout::kMostKeys / std::max(row_keys, 1U)});
    const std::size_t shares = (scan.requests.size() + round - 1) / round * items;
    return (scan.requests.size() + shares - 1) / shares;
  }

  // Lays the buffer out as requests, shortlist ranges, listed ids, counters and output, and fills in the input.
  std::span<std::byte> Stage(const Scan& scan, std::size_t output_bytes, cpu_layout::Launch& launch) REQUIRES(mutex_) {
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
        launcher_.Reserve(std::size_t{8} * launch.counters_at + sizeof(cpu_layout::Counters) + output_bytes);
    const auto put = [&](std::size_t word, auto values) {
      if (!values.empty()) std::memcpy(&buffer[8 * word], values.data(), values.size_bytes());
    };
    put(0, scan.requests);
    for (std::size_t word = launch.ranges_at; const Shortlists::Range& range : shortlists.ranges) {
      const Shortlists::Range moved{range.first - first_listed, range.count};
      put(word++, std::span(&moved, 1));
    }
    put(launch.listed_at, listed);
    const cpu_layout::Counters zeros{};
    put(launch.counters_at, std::span(&zeros, 1));
    return buffer;
  }

  Outcome Launch(const Scan& scan, cpu_layout::Launch launch, const cl::Buffer& groups, std::size_t output_bytes,
                 Work& work) REQUIRES(mutex_) {
    const auto start = std::chrono::steady_clock::now();
    launch.requests = scan.requests.size();
    launch.row_keys = launch.k <= cpu_layout::kFewKeys ? launch.k : (launch.k + 15) / 16 * 16;
    launch.requests_per_item = RequestsPerItem(scan, launch.row_keys);
    launch.sieve = sieve_ ? 1 : 0;
    if (sieve_ && launch.k != 0) ChooseHomes(launch);
    launch.entries = scan.segment.Size();
    launch.has_eligible = scan.eligible != nullptr ? 1 : 0;
    launch.has_shortlists = scan.shortlists != nullptr ? 1 : 0;
    const std::span<std::byte> buffer = Stage(scan, output_bytes, launch);
    const SegmentCopy& copy = CopyOf(scan.segment);
    SetArguments(kernel_, launch, CostsOf(scan.model), copy.tiles, copy.records, copy.ids, BufferOf(scan.eligible),
                 groups, launcher_.Buffer(), launcher_.Scratch(device_.info.compute_units * scratch_bytes_));
    work.transfer += std::chrono::steady_clock::now() - start;

    const std::size_t counters_start = std::size_t{8} * launch.counters_at;
    const std::size_t output_start = counters_start + sizeof(cpu_layout::Counters);
    launcher_.Send(0, output_start);
    // Work-items take their requests from a counter, so one for each of the processor's threads is enough.
    launcher_.Launch(kernel_, std::min(device_.info.compute_units, launch.requests), 1);
    launcher_.Fetch(counters_start, buffer.size());
    launcher_.Wait(work);

    Outcome outcome{.output = buffer.data() + output_start};
    std::memcpy(&outcome.counters, &buffer[counters_start], sizeof outcome.counters);
    const std::uint64_t pairs = scan.Pairs();
    work.pairs += pairs;
    if (scan.shortlists == nullptr) work.skipped_pairs += pairs - std::min(pairs, outcome.counters.pairs);
    return outcome;
  }

  const Device device_;
  const CellScorer scorer_;
  const std::uint32_t lanes_;
  const bool sieve_;
  const std::uint32_t slots_;
  const std::size_t scratch_bytes_;  // For each work-item; the kernel checks it when it is built
  const cl::Buffer no_column_;
  const AttachmentKey<cl::Buffer> costs_;
  const AttachmentKey<SegmentCopy> copies_;
  const AttachmentKey<cl::Buffer> columns_;

  Mutex mutex_;
  cl::Kernel kernel_ GUARDED_BY(mutex_);
  Launcher launcher_ GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Kernel> MakeCpuKernel(const Device& device, const CpuProgram& program, const Tuning& tuning,
                                      const OpenClOptions& options) {
  return std::make_unique<CpuKernel>(device, program, tuning, options);
}

}  // namespace glyphd
