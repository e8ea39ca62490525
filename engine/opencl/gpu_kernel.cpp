// The variants for GPUs, and the host's side of kernels/gpu_*.cl.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "embedded/kGpuCommonSource.h"
#include "embedded/kGpuDotSource.h"
#include "embedded/kGpuListsSource.h"
#include "embedded/kGpuScanSource.h"
#include "embedded/kGpuTableSource.h"
#include "engine/model/mutex.h"
#include "engine/opencl/gpu_tables.h"
#include "engine/opencl/kernel.h"
#include "engine/opencl/launcher.h"

namespace glyphd {
namespace {

std::uint32_t DivideUp(std::size_t whole, std::size_t part) {
  return static_cast<std::uint32_t>((whole + part - 1) / part);
}

std::uint32_t RoundUp(std::size_t number, std::uint32_t step) { return DivideUp(number, step) * step; }

struct GpuProgram {
  std::string_view filter;
  std::optional<CellProduct> product;  // None for gpu_table.cl
  std::string options;
  std::uint32_t items_per_request;      // As its filter defines them
  std::uint32_t vectors_per_candidate;  // Likewise

  [[nodiscard]] std::string Source() const {
    return fmt::format("{}{}{}{}", embedded::kGpuCommonSource, filter, embedded::kGpuListsSource,
                       embedded::kGpuScanSource);
  }

  [[nodiscard]] std::string Options(const Tuning& tuning) const {
    return fmt::format("{} -DGROUP_SIZE={} -DREQUESTS_PER_ITEM={}", options, tuning.at("work_group_size"),
                       tuning.at("requests_per_item"));
  }
};

class GpuKernel final : public Kernel {
 public:
  GpuKernel(const Device& device, const GpuProgram& program, const Tuning& tuning, std::chrono::milliseconds timeout)
      : device_(device),
        product_(program.product.value_or(CellProduct::kOfLevels)),
        vectors_per_candidate_(program.vectors_per_candidate),
        group_size_(tuning.at("work_group_size")),
        group_requests_(group_size_ / program.items_per_request * tuning.at("requests_per_item")),
        tile_(32 * program.items_per_request),
        chunk_requests_(tuning.at("chunk_requests")),
        groups_wanted_(tuning.at("groups_per_unit") * device.info.compute_units),
        program_(device.Build(program.Source(), program.Options(tuning))),
        scan_(program_, "Scan"),
        scan_listed_(program_, "ScanListed"),
        finish_(program_, "Finish"),
        emitter_(device, timeout),
        packer_(device, timeout) {
    for (std::size_t count = 0; count < kLaunchers; ++count) launchers_.emplace_back(device, timeout);
  }

  void Prepare(const Model& model, const Segment& segment) override { PackedOf(model, segment); }

  // The host stages one chunk of the requests while the device scores those before it.
  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const std::size_t count = scan.requests.size();
    const std::size_t chunk = RoundUp(DivideUp(count, DivideUp(count, chunk_requests_)), group_requests_);
    const std::size_t chunks = DivideUp(count, chunk);
    Job job = JobOf(scan, ranking);
    CutIntoParts(scan, 0, count, job.sizes);
    std::array<std::span<const std::byte>, kLaunchers> outputs;
    cl_ulong counted_until = 0;
    const Lock lock(mutex_);
    for (std::size_t sent = 0, collected = 0; collected < chunks;) {
      if (sent < chunks && sent < collected + kLaunchers) {
        const std::size_t requests = std::min(chunk, count - sent * chunk);
        const std::size_t bytes = requests * ranking.k * sizeof(Result);
        Launcher& launcher = launchers_[sent % kLaunchers];
        outputs[sent % kLaunchers] = Start(launcher, scan, sent * chunk, requests, bytes, job);
        launcher.Fetch(job.OutputStart(), job.OutputStart() + bytes);
        ++sent;
      } else {
        launchers_[collected % kLaunchers].Wait(work, &counted_until);
        const std::span<const std::byte> output = outputs[collected % kLaunchers];
        std::memcpy(&results[collected * chunk * ranking.k], output.data(), output.size());
        ++collected;
      }
    }
    work.pairs += scan.Pairs();
  }

  // All the requests go in one launch. If their matches overflow its room, their count says how many requests fit.
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    constexpr std::size_t kUsualRoom = 1U << 21U;
    constexpr std::size_t kMostMatches = 1U << 31U;  // Leaves the 32-bit counter room to overshoot
    Job job = JobOf(scan, {.k = 0});
    job.sizes.room = std::min<std::uint64_t>(scan.Pairs(), kUsualRoom);
    work.pairs += scan.Pairs();
    const Lock lock(mutex_);
    for (std::size_t first = 0, chunk = scan.requests.size(); first < scan.requests.size();) {
      chunk = std::min(chunk, scan.requests.size() - first);
      const std::size_t allowed = max_matches - std::min(max_matches, matches.size());
      job.sizes.most_matches = std::min(allowed, kMostMatches);
      CutIntoParts(scan, first, chunk, job.sizes);
      std::uint32_t count = 0;
      const auto output = Start(emitter_, scan, first, chunk, sizeof count + job.sizes.room * sizeof(Match), job);
      const std::size_t matches_start = job.OutputStart() + sizeof count;
      emitter_.Fetch(job.OutputStart(), matches_start);
      emitter_.Wait(work);
      std::memcpy(&count, output.data(), sizeof count);
      if (count > scan.Pairs()) throw Error(ErrorKind::kDevice, "the device counted more matches than candidates");
      if (count > allowed) return false;
      if (count > job.sizes.room) {
        if (chunk == 1) job.sizes.room = count;
        chunk = std::max<std::size_t>(chunk * job.sizes.room / count * 3 / 4, 1);
        continue;
      }
      if (count > 0) {
        emitter_.Fetch(matches_start, matches_start + count * sizeof(Match));
        emitter_.Wait(work);
      }
      const auto* found = reinterpret_cast<const Match*>(output.data() + sizeof count);
      matches.insert(matches.end(), found, found + count);
      for (Match& match : std::span(matches).last(count)) {
        if (match.request >= chunk || match.id > scan.segment.ids.back()) {
          throw Error(ErrorKind::kDevice, "the device gave a match out of range");
        }
        match.request += first;
      }
      first += chunk;
    }
    return true;
  }

 private:
  static constexpr std::size_t kLaunchers = 6;
  static constexpr std::uint32_t kSmallGroup = 32;             // For the kernels whose work-items share no work
  static constexpr std::uint32_t kMostCandidates = 1U << 22U;  // INDEX_BITS in gpu_scan.cl

  // A segment as the filter reads it under one model.
  struct Packed {  // NOLINT(bugprone-exception-escape): moving a cl::Buffer is not marked noexcept
    cl::Buffer tables;
    cl::Buffer candidates;
    cl::Buffer vectors;
    std::uint32_t usable = 0;
  };

  // A segment outlives its models, and keeps only what the latest needed.
  struct LatestPacked {
    Mutex mutex;
    Packed packed GUARDED_BY(mutex);
  };

  struct Sizes {
    std::uint32_t requests;
    std::uint32_t rows;        // The same, rounded up to whole groups
    std::uint32_t group_rows;  // Of one group: at most group_requests_
    std::uint32_t candidates;
    std::uint32_t usable;  // The bits of the metrics that every candidate knows
    std::uint32_t k;       // 0 to write out every match
    std::uint32_t margin;
    std::uint32_t parts;         // Of each request's candidates
    std::uint32_t stretch;       // The length of a part, where there are no shortlists
    std::uint32_t room;          // For so many matches
    std::uint32_t most_matches;  // Past this count, the kernel may stop
    // Places in the launcher's buffer, in 32-bit words. The output is results, or a count and then matches.
    std::uint32_t ranges_at;
    std::uint32_t listed_at;
    std::uint32_t output_at;
  };

  struct Job {  // NOLINT(bugprone-exception-escape): as above
    [[nodiscard]] std::size_t OutputStart() const { return std::size_t{4} * sizes.output_at; }

    Sizes sizes;
    Packed packed;
    cl::Buffer eligible;
    cl::Buffer groups;
  };

  [[nodiscard]] Job JobOf(const Scan& scan, const Ranking& ranking) const {
    const Packed packed = PackedOf(scan.model, scan.segment);
    const std::uint32_t padded = RoundUp(scan.segment.Size(), tile_);
    return {{.candidates = scan.segment.Size(), .usable = packed.usable, .k = ranking.k, .margin = ranking.margin},
            packed,
            BufferOf(scan.eligible, padded / 32),
            BufferOf(ranking.groups, padded)};
  }

  Packed PackedOf(const Model& model, const Segment& segment) const {
    const cl::Buffer& tables = model.attachments.Get(tables_, [&] {
      const DeviceTables laid_out(model.tables, product_);
      return device_.Upload(&laid_out, sizeof laid_out);
    });
    LatestPacked& latest = *segment.attachments.Get(packed_, [] { return std::make_unique<LatestPacked>(); });
    const Lock lock(latest.mutex);
    if (latest.packed.tables() != tables()) latest.packed = Pack(tables, segment);
    return latest.packed;
  }

  [[nodiscard]] Packed Pack(const cl::Buffer& tables, const Segment& segment) const {
    if (segment.Size() > kMostCandidates) {
      throw Error(ErrorKind::kLimit, fmt::format("a segment has {} entries, and the GPU kernels take at most {}",
                                                 segment.Size(), kMostCandidates));
    }
    const std::size_t padded = RoundUp(segment.Size(), tile_);
    Packed packed{.tables = tables,
                  .vectors = device_.Allocate(padded * vectors_per_candidate_ * sizeof(cl_uint4)),
                  .usable = 0xFF};
    std::vector<Record> candidates(padded, Record{.classes = 0});
    for (std::uint32_t index = 0; index < segment.Size(); ++index) {
      candidates[index] = segment.records[index];
      candidates[index].limit = segment.ids[index];
      packed.usable &= candidates[index].known;
    }
    packed.candidates = device_.Upload(candidates);

    cl::Kernel pack(program_, "Pack");
    SetArguments(pack, tables, packed.candidates, packed.usable, packed.vectors);
    const Lock lock(packing_);
    packer_.Launch(pack, padded, kSmallGroup);
    Work work;
    packer_.Wait(work);
    return packed;
  }

  // Null for null.
  [[nodiscard]] cl::Buffer BufferOf(const Column* column, std::size_t padded_words) const {
    if (column == nullptr) return {};
    return column->attachments->Get(columns_, [&] {
      std::vector<std::uint32_t> words = column->words;
      words.resize(padded_words);
      return device_.Upload(words);
    });
  }

  // Into as few as fill the device, since each part starts with nothing to beat, and leaves a list to merge. Where that
  // still leaves units idle, each group gets fewer requests: its time grows with their matches.
  void CutIntoParts(const Scan& scan, std::size_t first, std::size_t requests, Sizes& sizes) const {
    const std::uint32_t shortest = std::max(256U, 64 * sizes.k);
    sizes.parts = DivideUp(groups_wanted_, DivideUp(requests, group_requests_) * (1 + sizes.k / 16));
    sizes.group_rows = group_requests_;
    if (scan.shortlists != nullptr) {
      const auto longest =
          std::ranges::max(scan.shortlists->ranges.subspan(first, requests), {}, &Shortlists::Range::count);
      sizes.parts = std::clamp(longest.count / (shortest / 8), 1U, 4 * sizes.parts);
      return;
    }
    sizes.stretch = RoundUp(std::max(DivideUp(sizes.candidates, sizes.parts), shortest), tile_);
    sizes.parts = DivideUp(sizes.candidates, sizes.stretch);
    sizes.group_rows = std::min(group_requests_, DivideUp(2 * requests * sizes.parts, groups_wanted_));
  }

  // Fills the mirror with some of the requests, their shortlists and a count of 0, and returns it.
  static std::span<std::byte> Stage(Launcher& launcher, const Scan& scan, std::size_t first, std::size_t output_bytes,
                                    Sizes& sizes) {
    const auto requests = scan.requests.subspan(first, sizes.requests);
    std::vector<Shortlists::Range> ranges;
    std::span<const std::uint32_t> listed;
    if (scan.shortlists != nullptr) {
      // The scan may be a slice of a larger job: send only the ids that its ranges span.
      const auto own = scan.shortlists->ranges.subspan(first, sizes.requests);
      const std::uint32_t start = std::ranges::min(own, {}, &Shortlists::Range::first).first;
      std::size_t length = 0;
      for (const Shortlists::Range& range : own) {
        ranges.push_back({range.first - start, range.count});
        length = std::max<std::size_t>(length, range.first - start + range.count);
      }
      listed = scan.shortlists->ids.subspan(start, length);
    }
    sizes.ranges_at = requests.size_bytes() / 4;
    sizes.listed_at = sizes.ranges_at + 2 * ranges.size();
    sizes.output_at = RoundUp(sizes.listed_at + listed.size(), 2);
    const std::span<std::byte> mirror = launcher.Reserve(std::size_t{4} * sizes.output_at + output_bytes);
    const auto put = [&](std::size_t word, auto values) {
      if (!values.empty()) std::memcpy(&mirror[4 * word], values.data(), values.size_bytes());
    };
    const std::uint32_t no_matches = 0;
    put(0, requests);
    put(sizes.ranges_at, std::span(ranges));
    put(sizes.listed_at, listed);
    put(sizes.output_at, std::span(&no_matches, 1));
    return mirror;
  }

  // Sends some of the requests and launches their kernels. Returns the part of the mirror that stands for their output.
  std::span<const std::byte> Start(Launcher& launcher, const Scan& scan, std::size_t first, std::uint32_t requests,
                                   std::size_t output_bytes, Job& job) REQUIRES(mutex_) {
    Sizes& sizes = job.sizes;
    sizes.requests = requests;
    sizes.rows = RoundUp(requests, sizes.group_rows);
    const std::span<std::byte> mirror = Stage(launcher, scan, first, output_bytes, sizes);
    const cl::Buffer& lists = launcher.Scratch(sizeof(cl_ulong) * sizes.parts * std::max(sizes.k, 1U) * sizes.rows);
    launcher.Send(0, job.OutputStart() + sizeof(std::uint32_t));
    const auto launch = [&](cl::Kernel& kernel, std::uint32_t items, std::uint32_t group, std::uint32_t parts) {
      SetArguments(kernel, sizes, job.packed.tables, job.packed.candidates, job.packed.vectors, job.eligible,
                   job.groups, launcher.Buffer(), lists);
      launcher.Launch(kernel, {RoundUp(items, group), parts}, {group, 1});
    };
    if (scan.shortlists != nullptr) {
      launch(scan_listed_, sizes.rows, kSmallGroup, sizes.parts);
    } else {
      launch(scan_, sizes.rows / sizes.group_rows * group_size_, group_size_, sizes.parts);
    }
    if (sizes.k > 0) launch(finish_, sizes.rows, kSmallGroup, 1);
    return mirror.last(output_bytes);
  }

  const Device device_;
  const CellProduct product_;
  const std::uint32_t vectors_per_candidate_;
  const std::uint32_t group_size_;
  const std::uint32_t group_requests_;
  const std::uint32_t tile_;
  const std::uint32_t chunk_requests_;
  const std::uint32_t groups_wanted_;
  const cl::Program program_;
  const AttachmentKey<cl::Buffer> tables_;
  const AttachmentKey<std::unique_ptr<LatestPacked>> packed_;
  const AttachmentKey<cl::Buffer> columns_;

  Mutex mutex_;
  cl::Kernel scan_ GUARDED_BY(mutex_);
  cl::Kernel scan_listed_ GUARDED_BY(mutex_);
  cl::Kernel finish_ GUARDED_BY(mutex_);
  std::deque<Launcher> launchers_ GUARDED_BY(mutex_);
  Launcher emitter_ GUARDED_BY(mutex_);
  mutable Mutex packing_;  // So that scans go on while a segment is packed
  mutable Launcher packer_ GUARDED_BY(packing_);
};

KernelVariant GpuVariant(const std::string& name, const GpuProgram& program, cl_uint least_capability,
                         TuningSpace space) {
  space.insert({{"chunk_requests", {16384, 8192, 32768}}, {"groups_per_unit", {4, 1, 2, 8, 16}}});
  const auto fit = [least_capability, product = program.product](const Device& device, const Tables& tables) {
    if (device.ptx_capability < least_capability) return KernelVariant::Fit::kNone;
    const bool suits = device.info.gpu && (!product || product == ProductFor(tables));
    return suits ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
  };
  const auto make = [program](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
    return std::make_unique<GpuKernel>(device, program, tuning, options.launch_timeout);
  };
  return {name, program.Source() + program.options, fit, std::move(space), make};
}

}  // namespace

std::vector<KernelVariant> GpuVariants() {
  const std::string_view dot = embedded::kGpuDotSource;
  const CellProduct levels = CellProduct::kOfLevels;
  const CellProduct bits = CellProduct::kOfBits;
  // With more registers, a unit would hold only one group of 256.
  const std::string mma = "-DNVIDIA_PTX -DTENSOR_CORES -cl-nv-maxrregcount=128";
  const TuningSpace tensor = {{"work_group_size", {256, 128}}, {"requests_per_item", {4, 2, 6}}};
  const TuningSpace plain = {{"work_group_size", {128, 64, 256}}, {"requests_per_item", {2, 1, 4}}};
  // Without NVIDIA's instructions, looking costs up is faster than multiplying. The last two are there so that any
  // device can test what the first three rest on.
  return {
      GpuVariant("gpu-mma", {dot, levels, mma, 4, 6}, 80, tensor),
      GpuVariant("gpu-mma-bits", {dot, bits, mma + " -DCELL_BITS", 4, 10}, 80, tensor),
      GpuVariant("gpu-dp4a", {dot, levels, "-DNVIDIA_PTX", 1, 6}, 61, plain),
      GpuVariant("gpu-table", {embedded::kGpuTableSource, std::nullopt, "", 1, 5}, 0, plain),
      GpuVariant("gpu-dot", {dot, levels, "", 1, 6}, 0, plain),
      GpuVariant("gpu-bits", {dot, bits, "-DCELL_BITS", 1, 10}, 0, plain),
  };
}

}  // namespace glyphd
