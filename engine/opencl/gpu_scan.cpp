#include "engine/opencl/gpu_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "engine/opencl/gpu_stream.h"
#include "engine/opencl/gpu_tables.h"
#include "engine/opencl/poll.h"

namespace glyphd {
namespace {

std::uint32_t PartsOf(std::size_t whole, std::size_t part) {
  return static_cast<std::uint32_t>((whole + part - 1) / part);
}

template <typename... Arguments>
void SetArguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
}

class GpuScan final : public Backend {
 public:
  GpuScan(const Device& device, const GpuKernel& kernel, const Tuning& tuning, const OpenClOptions& options,
          std::unique_ptr<Backend> walk)
      : device_(device),
        name_(kernel.name),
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
      streams_.emplace_back(device, chunk_requests_, chunk_requests_ * kMostPasses);
    }
  }

  [[nodiscard]] std::string_view Name() const override { return "opencl"; }
  [[nodiscard]] std::string Variant(const Model& /*model*/) const override { return name_; }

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
    auto first_start = std::chrono::nanoseconds::max();
    auto last_end = std::chrono::nanoseconds::min();
    for (std::size_t sent = 0, collected = 0; collected < chunks;) {
      if (sent < chunks && sent < collected + kStreams) {
        Start(streams_[sent % kStreams], part(scan.requests, 1, sent), plan);
        ++sent;
        continue;
      }
      const Stream::Timing timing = streams_[collected % kStreams].Collect(part(results, k, collected), Timeout());
      ++collected;
      work.transfer += timing.transfer;
      first_start = std::min(first_start, timing.first_kernel_start);
      last_end = std::max(last_end, timing.last_kernel_end);
    }
    launched_ = true;
    work.backend = Name();
    work.launches += chunks * k;
    work.pairs += scan.Pairs();
    work.kernel += last_end - first_start;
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
  // PoCL generates a kernel's code in its first launch.
  static constexpr std::chrono::milliseconds kFirstTimeout = std::chrono::minutes(5);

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

  [[nodiscard]] std::chrono::milliseconds Timeout() const {
    return launched_ ? timeout_ : std::max(timeout_, kFirstTimeout);
  }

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
    packed.vectors =
        cl::Buffer(device_.context, CL_MEM_READ_WRITE, candidates.size() * vectors_per_candidate_ * sizeof(cl_uint4));

    cl::Kernel pack(program_, "Pack");
    SetArguments(pack, tables, packed.candidates, packed.usable, packed.vectors);
    cl::Event done;
    packing_.enqueueNDRangeKernel(pack, cl::NullRange, candidates.size(), kSmallGroup, nullptr, &done);
    packing_.flush();
    if (!PolledDoneWithin(done, Timeout())) {
      throw Error(ErrorKind::kDevice, "laying out a library did not finish in time");
    }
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

  void Start(Stream& stream, std::span<const Record> requests, const Plan& plan) {
    const Packed& packed = plan.packed;
    const auto count = static_cast<std::uint32_t>(requests.size());
    const std::uint32_t stretches = PartsOf(packed.count, plan.stretch);
    stream.Send(requests);
    const cl::Buffer& scratch = stream.Scratch(sizeof(cl_uint) * count * (plan.k + stretches));
    for (std::uint32_t pass = 0; pass < plan.k; ++pass) {
      SetArguments(scan_, packed.tables, stream.Requests(), count, packed.candidates, packed.vectors, packed.count,
                   plan.stretch, packed.usable, plan.eligible, plan.kinds, plan.k, pass, scratch);
      stream.Launch(scan_, {PartsOf(count, group_requests_) * group_size_, stretches}, {group_size_, 1});
      SetArguments(choose_, stream.Requests(), count, packed.candidates, packed.count, plan.stretch, plan.kinds, plan.k,
                   pass, scratch, stream.Results());
      stream.Launch(choose_, {PartsOf(count, kSmallGroup) * kSmallGroup}, {kSmallGroup});
    }
    stream.Fetch(requests.size() * plan.k);
  }

  const Device device_;
  const std::string name_;
  const std::unique_ptr<Backend> walk_;
  const std::chrono::milliseconds timeout_;
  const std::uint32_t vectors_per_candidate_;
  const std::uint32_t group_size_;
  const std::uint32_t group_requests_;
  const std::uint32_t tile_;
  const std::uint32_t chunk_requests_;
  const std::uint32_t groups_wanted_;
  const cl::Program program_;
  const cl::CommandQueue packing_{device_.context, device_.handle};
  const AttachmentKey<cl::Buffer> tables_;
  const AttachmentKey<std::unique_ptr<LatestPacked>> packed_;
  const AttachmentKey<cl::Buffer> columns_;
  std::atomic<bool> launched_ = false;

  std::mutex mutex_;
  cl::Kernel scan_;
  cl::Kernel choose_;
  std::deque<Stream> streams_;
};

}  // namespace

std::unique_ptr<Backend> MakeGpuScan(const Device& device, const GpuKernel& kernel, const Tuning& tuning,
                                     const OpenClOptions& options, std::unique_ptr<Backend> walk) {
  return std::make_unique<GpuScan>(device, kernel, tuning, options, std::move(walk));
}

}  // namespace glyphd
