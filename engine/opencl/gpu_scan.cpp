// The variants for GPUs, and the host's side of kernels/gpu_scan.cl.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>

#include "embedded/kGpuCommonSource.h"
#include "embedded/kGpuDotSource.h"
#include "embedded/kGpuScanSource.h"
#include "embedded/kGpuTableSource.h"
#include "engine/opencl/gpu_tables.h"
#include "engine/opencl/kernel.h"
#include "engine/opencl/launcher.h"
#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

std::uint32_t PartsOf(std::size_t whole, std::size_t part) {
  return static_cast<std::uint32_t>((whole + part - 1) / part);
}

struct GpuKernel {
  std::string name;
  std::string source;
  std::string options;
  std::uint32_t items_per_request;      // As its filter defines them
  std::uint32_t vectors_per_candidate;  // Likewise
};

class GpuScan final : public Kernel {
 public:
  GpuScan(const Device& device, const GpuKernel& kernel, const Tuning& tuning, const OpenClOptions& options,
          std::unique_ptr<Kernel> walk)
      : device_(device),
        walk_(std::move(walk)),
        timeout_(options.launch_timeout),
        vectors_per_candidate_(kernel.vectors_per_candidate),
        group_size_(tuning.at("work_group_size")),
        group_requests_(group_size_ / kernel.items_per_request * tuning.at("requests_per_item")),
        tile_(tuning.at("tile_candidates")),
        chunk_requests_(PartsOf(tuning.at("chunk_requests"), group_requests_) * group_requests_),
        groups_wanted_(tuning.at("groups_per_unit") * device.info.compute_units),
        program_(device.Build(kernel.source,
                              fmt::format("{} -DGROUP_SIZE={} -DREQUESTS_PER_ITEM={} -DTILE={}", kernel.options,
                                          group_size_, tuning.at("requests_per_item"), tile_))),
        scan_(program_, "Scan"),
        choose_(program_, "Choose") {
    for (std::size_t stream = 0; stream < kStreams; ++stream) {
      streams_.emplace_back(device, timeout_);
    }
  }

  void Prepare(const Model& model, const Segment& segment) override {
    PackedOf(model, segment);
    walk_->Prepare(model, segment);
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const std::uint32_t k = ranking.k;
    const Column* const groups = ranking.groups;
    if (k > kMostPasses || scan.shortlists != nullptr) return walk_->Best(scan, ranking, results, work);
    const std::size_t count = scan.requests.size();
    const std::uint32_t padded = Padded(scan.segment.Size());
    const Plan plan{.packed = PackedOf(scan.model, scan.segment),
                    .eligible = BufferOf(scan.eligible, padded / 32),
                    .kinds = BufferOf(groups, padded),
                    .stretch = StretchFor(count, scan.segment.Size()),
                    .k = k};
    const std::size_t even_share = PartsOf(count, PartsOf(count, chunk_requests_));
    const std::size_t chunk = PartsOf(even_share, group_requests_) * group_requests_;
    const std::size_t chunks = PartsOf(count, chunk);
    const auto part = [&](auto whole, std::size_t each, std::size_t number) {
      return whole.subspan(number * chunk * each, std::min(chunk, count - number * chunk) * each);
    };

    // The host stages one chunk while the device scores those before it.
    const std::lock_guard lock(mutex_);
    cl_ulong counted_until = 0;
    std::array<std::span<std::byte>, kStreams> outputs;
    for (std::size_t sent = 0, collected = 0; collected < chunks;) {
      if (sent < chunks && sent < collected + kStreams) {
        outputs[sent % kStreams] = Start(streams_[sent % kStreams], part(scan.requests, 1, sent), plan);
        ++sent;
        continue;
      }
      streams_[collected % kStreams].Wait(work, &counted_until);
      const std::span<std::byte> output = outputs[collected % kStreams];
      std::memcpy(part(results, k, collected++).data(), output.data(), output.size());
    }
    work.pairs += scan.Pairs();
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return walk_->Below(scan, max_matches, matches, work);
  }

 private:
  static constexpr std::size_t kStreams = 6;
  static constexpr std::uint32_t kMostPasses = 8;
  static constexpr std::uint32_t kLongestStretch = 65536;
  static constexpr std::uint32_t kShortestStretch = 256;
  static constexpr std::uint32_t kSmallGroup = 32;  // For the kernels whose work-items share nothing

  // A segment as the filter reads it under one model.
  struct Packed {  // NOLINT(bugprone-exception-escape): moving a cl::Buffer is not marked noexcept
    cl::Buffer tables;
    cl::Buffer candidates;
    cl::Buffer vectors;
    std::uint32_t count = 0;
    std::uint32_t usable = 0;  // The metrics that every candidate knows
  };

  // A segment outlives its models, and keeps only what the latest needed.
  struct LatestPacked {
    mutable std::mutex mutex;
    mutable Packed packed;
  };

  // What all the chunks of a scan share.
  struct Plan {
    Packed packed;
    cl::Buffer eligible;
    cl::Buffer kinds;
    std::uint32_t stretch;
    std::uint32_t k;
  };

  [[nodiscard]] std::uint32_t Padded(std::uint32_t candidates) const { return PartsOf(candidates, tile_) * tile_; }

  Packed PackedOf(const Model& model, const Segment& segment) const {
    const cl::Buffer& tables = model.attachments.Get(tables_, [&] {
      const DeviceTables laid_out(model.tables);
      return device_.Upload(&laid_out, sizeof laid_out);
    });
    const LatestPacked& latest = *segment.attachments.Get(packed_, [] { return std::make_unique<LatestPacked>(); });
    const std::lock_guard lock(latest.mutex);
    if (latest.packed.tables() != tables()) latest.packed = Pack(tables, segment);
    return latest.packed;
  }

  [[nodiscard]] Packed Pack(const cl::Buffer& tables, const Segment& segment) const {
    Packed packed{.tables = tables, .count = segment.Size(), .usable = 0xFF};
    std::vector<Record> candidates(Padded(packed.count), Record{.classes = 0});
    for (std::uint32_t index = 0; index < packed.count; ++index) {
      candidates[index] = segment.records[index];
      candidates[index].limit = segment.ids[index];
      packed.usable &= candidates[index].known;
    }
    packed.candidates = device_.Upload(candidates);
    packed.vectors = device_.Allocate(candidates.size() * vectors_per_candidate_ * sizeof(cl_uint4));

    cl::Kernel pack(program_, "Pack");
    SetArguments(pack, tables, packed.candidates, packed.usable, packed.vectors);
    Launcher launcher(device_, timeout_);
    launcher.Launch(pack, candidates.size(), kSmallGroup);
    Work work;
    launcher.Wait(work);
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

  // As long as can be, since each stretch starts with nothing to beat; but a few requests must still fill the device.
  [[nodiscard]] std::uint32_t StretchFor(std::size_t requests, std::uint32_t candidates) const {
    const std::uint32_t stretches =
        std::max(PartsOf(groups_wanted_, PartsOf(requests, group_requests_)), PartsOf(candidates, kLongestStretch));
    return Padded(std::max(PartsOf(candidates, stretches), kShortestStretch));
  }

  std::span<std::byte> Start(Launcher& stream, std::span<const Record> requests, const Plan& plan) {
    const Packed& packed = plan.packed;
    const auto count = static_cast<std::uint32_t>(requests.size());
    const std::uint32_t stretches = PartsOf(packed.count, plan.stretch);
    const auto mirror = stream.Reserve(requests.size_bytes() + sizeof(Result) * count * plan.k);
    std::memcpy(mirror.data(), requests.data(), requests.size_bytes());
    stream.Send(0, requests.size_bytes());
    const cl::Buffer& scratch = stream.Scratch(sizeof(cl_uint) * count * (plan.k + stretches));
    for (std::uint32_t pass = 0; pass < plan.k; ++pass) {
      SetArguments(scan_, packed.tables, stream.Buffer(), count, packed.candidates, packed.vectors, packed.count,
                   plan.stretch, packed.usable, plan.eligible, plan.kinds, plan.k, pass, scratch);
      stream.Launch(scan_, {PartsOf(count, group_requests_) * group_size_, stretches}, {group_size_, 1});
      SetArguments(choose_, stream.Buffer(), count, packed.candidates, packed.count, plan.stretch, plan.kinds, plan.k,
                   pass, scratch);
      stream.Launch(choose_, {PartsOf(count, kSmallGroup) * kSmallGroup}, {kSmallGroup});
    }
    stream.Fetch(requests.size_bytes(), mirror.size());
    return mirror.subspan(requests.size_bytes());
  }

  const Device device_;
  const std::unique_ptr<Kernel> walk_;
  const std::chrono::milliseconds timeout_;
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

  std::mutex mutex_;
  cl::Kernel scan_;
  cl::Kernel choose_;
  std::deque<Launcher> streams_;
};

bool EveryModel(const Tables& /*tables*/) { return true; }
bool OnlySquares(const Tables& tables) { return SquareWeight(tables).value_or(0) > 0; }

KernelVariant GpuVariant(const GpuKernel& kernel, cl_uint least_capability, bool (*takes)(const Tables&),
                         TuningSpace space) {
  space.insert({{"chunk_requests", {16384, 8192, 32768}}, {"groups_per_unit", {4, 1, 2, 8, 16}}});
  const auto fit = [least_capability, takes](const Device& device, const Tables& tables) {
    const bool runs = device.ptx_capability >= least_capability;
    if (!runs || !takes(tables)) return KernelVariant::Fit::kNone;
    return device.info.gpu ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
  };
  const auto make = [kernel](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
    const KernelVariant walk = CpuVariants().back();
    Tuning defaults;
    for (const auto& [name, values] : walk.space) defaults[name] = values.front();
    return std::make_unique<GpuScan>(device, kernel, tuning, options, walk.make(device, defaults, options));
  };
  return {kernel.name, kernel.source + kernel.options, fit, std::move(space), make};
}

}  // namespace

std::vector<KernelVariant> GpuVariants() {
  const auto around = [](std::string_view filter) {
    return fmt::format("{}{}{}", embedded::kGpuCommonSource, filter, embedded::kGpuScanSource);
  };
  const std::string dot = around(embedded::kGpuDotSource);
  const TuningSpace dot_space = {
      {"work_group_size", {128, 64, 256}}, {"requests_per_item", {2, 1, 4}}, {"tile_candidates", {128, 256}}};
  // Tensor cores are quick enough to repay a filter that lets more through; dp4a is not. Without either, looking
  // costs up is faster than multiplying, and gpu-dot is there so that any device can test what those two rest on.
  return {
      GpuVariant(
          {"gpu-mma", dot, "-DNVIDIA_PTX -DTENSOR_CORES", 4, 6}, 80, DistancesFilterWell,
          {{"work_group_size", {256, 128, 512}}, {"requests_per_item", {4, 2, 6, 8}}, {"tile_candidates", {128, 256}}}),
      GpuVariant({"gpu-dp4a", dot, "-DNVIDIA_PTX", 1, 6}, 61, OnlySquares, dot_space),
      GpuVariant(
          {"gpu-table", around(embedded::kGpuTableSource), "", 1, 5}, 0, EveryModel,
          {{"work_group_size", {256, 64, 128}}, {"requests_per_item", {2, 1, 4}}, {"tile_candidates", {32, 64, 128}}}),
      GpuVariant({"gpu-dot", dot, "", 1, 6}, 0, DistancesFilterWell, dot_space),
  };
}

}  // namespace glyphd
