// The processors' kernel, launched through OpenCL.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "embedded/kCpuAnswerSource.h"
#include "embedded/kCpuBoxesSource.h"
#include "embedded/kCpuCodesSource.h"
#include "embedded/kCpuCollectSource.h"
#include "embedded/kCpuDotSource.h"
#include "embedded/kCpuLayoutSource.h"
#include "embedded/kCpuLeafSource.h"
#include "embedded/kCpuListsSource.h"
#include "embedded/kCpuNeonSource.h"
#include "embedded/kCpuPortableSource.h"
#include "embedded/kCpuShuffleSource.h"
#include "embedded/kCpuSieveSource.h"
#include "embedded/kCpuX86Source.h"
#include "engine/cpu/kernel.h"
#include "engine/model/mutex.h"
#include "engine/opencl/kernel.h"
#include "engine/opencl/launcher.h"

namespace glyphd {
namespace {

bool DeviceHas(const Device& device, Instructions instructions) {
  return instructions == Instructions::kAny || (device.own_processor && HasInstructions(instructions));
}

// In the order of cpu_direct.cl.
std::string SourceOf(const CpuVariant& variant) {
  std::string source(embedded::kCpuLayoutSource);
  source += variant.needs == Instructions::kAny    ? embedded::kCpuPortableSource
            : variant.needs == Instructions::kNeon ? embedded::kCpuNeonSource
                                                   : embedded::kCpuX86Source;
  source += embedded::kCpuCollectSource;
  if (variant.scorer == CellScorer::kCodes) {
    source += embedded::kCpuCodesSource;
  } else {
    source += variant.scorer == CellScorer::kDot ? embedded::kCpuDotSource : embedded::kCpuShuffleSource;
    source.append(embedded::kCpuBoxesSource).append(embedded::kCpuListsSource);
    source.append(embedded::kCpuLeafSource).append(embedded::kCpuSieveSource);
  }
  return source += embedded::kCpuAnswerSource;
}

// Requests stand in lists by 16-bit numbers, in whole vectors.
std::uint32_t SlotsFor(const Tuning& tuning) {
  return (std::min(tuning.at("requests_per_item"), 16384U) + 63) / 64 * 64;
}

std::string BuildOptions(const Device& device, const CpuVariant& variant, const Tuning& tuning) {
  return fmt::format(
      "-DLANES={} -DNATIVE={:d} -DVNNI={:d} -DCOMPRESS={:d} -DTILE_REQUESTS={} -DMAX_SLOTS={} -DSCRATCH_BYTES={}",
      variant.Lanes(), DeviceHas(device, std::min(variant.needs, Instructions::kAvx512)),
      variant.needs == Instructions::kVnni && DeviceHas(device, variant.needs),
      variant.needs >= Instructions::kAvx512 && DeviceHas(device, Instructions::kVbmi2), tuning.at("tile_requests"),
      SlotsFor(tuning), CpuKernel::ScratchBytes(variant.scorer, SlotsFor(tuning)));
}

class LaunchedKernel final : public CpuKernel {
 public:
  LaunchedKernel(const Device& device, const CpuVariant& variant, const Tuning& tuning, const OpenClOptions& options)
      : CpuKernel(variant, SlotsFor(tuning), options.sieve),
        device_(device),
        scratch_bytes_(ScratchBytes(variant.scorer, SlotsFor(tuning))),
        no_column_(device.Upload(nullptr, 0)),
        kernel_(device.Build(SourceOf(variant), BuildOptions(device, variant, tuning)), "answer"),
        launcher_(device, options.launch_timeout) {}

  void Prepare(const Model& model, const Segment& segment) override {
    CopyOf(model);
    CopyOf(segment);
  }

 private:
  struct SegmentCopy {
    cl::Buffer tiles;
    cl::Buffer records;
    cl::Buffer ids;
  };

  const cl::Buffer& CopyOf(const Model& model) const {
    return model.attachments.Get(costs_, [&] { return device_.Upload(&CostsOf(model), sizeof(cpu_layout::Costs)); });
  }

  const SegmentCopy& CopyOf(const Segment& segment) const {
    return segment.attachments.Get(copies_, [&] {
      const auto& tiles = TilesOf(segment);
      cl::Buffer shared =
          device_.Share({tiles, const_cast<std::byte*>(tiles->data())}, tiles->size(), CL_MEM_READ_ONLY);
      return SegmentCopy{std::move(shared), device_.Upload(segment.records), device_.Upload(segment.ids)};
    });
  }

  // `words` gives what the column is on the device.
  const cl::Buffer& CopyOf(const Column* column, const auto& words) const {
    return column == nullptr ? no_column_ : column->attachments->Get(columns_, [&] { return device_.Upload(words()); });
  }

  void Run(const Scan& scan, cpu_layout::Launch launch, const Column* groups, std::size_t output_bytes, Work& work,
           const Take& take) override {
    const cl::Buffer& costs = CopyOf(scan.model);
    const SegmentCopy& copy = CopyOf(scan.segment);
    const cl::Buffer& eligible = CopyOf(scan.eligible, [&] { return scan.eligible->words; });
    const cl::Buffer& tags = CopyOf(groups, [&] { return GroupsOf(*groups, scan.segment); });
    const std::uint32_t items = device_.info.compute_units;
    launch.requests_per_item = RequestsPerItem(launch, items);

    const Lock lock(mutex_);
    const auto start = std::chrono::steady_clock::now();
    const Shortlists shortlists = scan.shortlists != nullptr ? *scan.shortlists : Shortlists();
    // The scan may be a slice of a larger job: send only the ids that its ranges span.
    std::uint32_t first_listed = shortlists.ids.size();
    std::uint32_t end_listed = 0;
    for (const Shortlists::Range& range : shortlists.ranges) {
      first_listed = std::min(first_listed, range.first);
      end_listed = std::max(end_listed, range.first + range.count);
    }
    const auto listed = shortlists.ids.subspan(first_listed, std::max(first_listed, end_listed) - first_listed);
    // The buffer is laid out as cpu_answer.cl says, in words of 8 bytes.
    const cl_uint ranges_at = scan.requests.size_bytes() / 8;
    const cl_uint listed_at = ranges_at + shortlists.ranges.size();
    const cl_uint counters_at = listed_at + (listed.size() + 1) / 2;
    const std::size_t counters_start = std::size_t{8} * counters_at;
    const std::size_t output_start = counters_start + sizeof(cpu_layout::Counters);
    const std::span<std::byte> buffer = launcher_.Reserve(output_start + output_bytes);
    const auto put = [&](std::size_t word, auto values) {
      if (!values.empty()) std::memcpy(&buffer[8 * word], values.data(), values.size_bytes());
    };
    put(0, scan.requests);
    for (std::size_t word = ranges_at; const Shortlists::Range& range : shortlists.ranges) {
      const Shortlists::Range moved{range.first - first_listed, range.count};
      put(word++, std::span(&moved, 1));
    }
    put(listed_at, listed);
    cpu_layout::Counters counters{};
    put(counters_at, std::span(&counters, 1));
    SetArguments(kernel_, launch, costs, copy.tiles, copy.records, copy.ids, eligible, tags, launcher_.Buffer(),
                 ranges_at, listed_at, counters_at, launcher_.Scratch(items * scratch_bytes_));
    work.transfer += std::chrono::steady_clock::now() - start;

    launcher_.Send(0, output_start);
    // Work-items take their requests from a counter, so one for each of the processor's threads is enough.
    launcher_.Launch(kernel_, std::min(items, launch.requests), 1);
    launcher_.Fetch(counters_start, buffer.size());
    launcher_.Wait(work);
    std::memcpy(&counters, &buffer[counters_start], sizeof counters);
    take(counters, buffer.data() + output_start);
  }

  const Device device_;
  const std::size_t scratch_bytes_;
  const cl::Buffer no_column_;
  const AttachmentKey<cl::Buffer> costs_;
  const AttachmentKey<SegmentCopy> copies_;
  const AttachmentKey<cl::Buffer> columns_;

  Mutex mutex_;
  cl::Kernel kernel_ GUARDED_BY(mutex_);
  Launcher launcher_ GUARDED_BY(mutex_);
};

}  // namespace

std::vector<KernelVariant> LaunchedCpuVariants() {
  std::vector<KernelVariant> variants;
  for (const CpuVariant& variant : CpuVariants()) {
    const auto fit = [&variant](const Device& device, const Tables& tables) {
      if (device.info.gpu || !variant.Scores(tables) ||
          !DeviceHas(device, std::min(variant.needs, Instructions::kAvx2))) {
        return KernelVariant::Fit::kNone;
      }
      return DeviceHas(device, variant.needs) ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
    };
    const auto make = [&variant](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
      return std::make_unique<LaunchedKernel>(device, variant, tuning, options);
    };
    const std::uint32_t slots = variant.Slots();
    TuningSpace space{
        {"requests_per_item", {slots, slots / 2, variant.scorer == CellScorer::kCodes ? 2 * slots : slots / 4}},
        {"tile_requests", variant.tile_requests}};
    variants.push_back({std::string(variant.name), SourceOf(variant), fit, std::move(space), make});
  }
  return variants;
}

}  // namespace glyphd
