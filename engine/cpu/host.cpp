#include "engine/cpu/host.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <list>

#include "engine/cpu/kernel.h"
#include "engine/cpu/workers.h"
#include "engine/model/cores.h"
#include "engine/scoring/audit.h"
#include "engine/scoring/reference.h"

namespace glyphd {
namespace {

// Memory of one thread's own, which nothing clears, so that its pages cost nothing until they are used.
class ThreadMemory {
 public:
  // Null where there is none to be had.
  std::byte* Get(std::size_t bytes) {
    if (lines_ == nullptr || MustResize(bytes_, bytes)) {
      lines_.reset();
      lines_.reset(new (std::nothrow) Line[bytes / sizeof(Line) + 1]);
      bytes_ = bytes;
    }
    return reinterpret_cast<std::byte*>(lines_.get());
  }

 private:
  struct alignas(128) Line {};

  std::unique_ptr<Line[]> lines_;
  std::size_t bytes_ = 0;
};

std::byte* ThreadScratch() {
  thread_local ThreadMemory memory;
  return memory.Get(CpuKernel::ScratchBytes(CellScorer::kShuffle, 8192));
}

// How many threads a scan repays. Waking one takes as long as a few hundred thousand pairs, and a request by itself as
// long as a thousand.
std::size_t ThreadsFor(const Scan& scan) {
  constexpr std::uint64_t kPairsPerThread = 1U << 18U;
  const std::uint64_t repaid = (scan.Pairs() + 768 * scan.requests.size()) / kPairsPerThread;
  return std::clamp<std::size_t>(repaid, 1, std::min(UsableCores(), scan.requests.size()));
}

class DirectKernel final : public CpuKernel {
 public:
  DirectKernel(const CpuVariant& called, bool sieve, Workers& workers)
      : CpuKernel(called, called.Slots(), sieve), variant(called), workers_(workers) {}

  using CpuKernel::HasTiles;

  void Prepare(const Model& model, const Segment& segment) override {
    CostsOf(model);
    std::ignore = TilesOf(segment);
  }

  const CpuVariant& variant;
  std::atomic<bool> faulty = false;

 private:
  void Run(const Scan& scan, cpu_layout::Launch launch, const Column* groups, std::size_t output_bytes, Work& work,
           const Take& take) override {
    thread_local ThreadMemory output;
    const std::size_t threads = ThreadsFor(scan);
    launch.requests_per_item = RequestsPerItem(launch, threads);
    const Shortlists shortlists = scan.shortlists != nullptr ? *scan.shortlists : Shortlists();
    cpu_layout::Counters counters{};
    const cpu_layout::Arguments arguments{
        .launch = launch,
        .costs = &CostsOf(scan.model),
        .tiles = TilesOf(scan.segment)->data(),
        .records = scan.segment.records.data(),
        .ids = scan.segment.ids.data(),
        .eligible = scan.eligible != nullptr ? scan.eligible->words.data() : nullptr,
        .groups = groups != nullptr ? GroupsOf(*groups, scan.segment).data() : nullptr,
        .requests = scan.requests.data(),
        .ranges = shortlists.ranges.data(),
        .listed = shortlists.ids.data(),
        .counters = &counters,
        .output = output.Get(output_bytes)};
    if (arguments.output == nullptr || ThreadScratch() == nullptr) throw std::bad_alloc();
    workers_.Run(threads - 1, [&] {
      if (std::byte* scratch = ThreadScratch()) variant.entry(&arguments, scratch);
    });
    work.backend = "host";
    take(counters, arguments.output);
  }

  Workers& workers_;
};

// Once for each variant in a process, with the first model that it meets.
bool PassedSelfTest(DirectKernel& kernel, const Model& model) {
  static std::array<std::atomic<bool>, 16> passed;
  std::atomic<bool>& own = passed.at(&kernel.variant - CpuVariants().data());
  if (!own && PassesSelfTest(kernel, model)) own = true;
  return own;
}

class HostBackend final : public Backend {
 public:
  explicit HostBackend(const HostOptions& options) : sampler_(options.check_share) {
    for (const CpuVariant& variant : CpuVariants()) {
      if (HasInstructions(variant.needs) && (options.variant.empty() || options.variant == variant.name)) {
        kernels_.emplace_back(variant, options.sieve, workers_);
      }
    }
  }

  [[nodiscard]] std::string_view Name() const override { return "host"; }
  [[nodiscard]] std::string Variant(const Model& model) const override {
    const DirectKernel* kernel = KernelFor(model);
    return std::string(kernel != nullptr ? kernel->variant.name : reference_->Name());
  }
  [[nodiscard]] bool Prepared(const Model& model, const Segment& segment) const override {
    const DirectKernel* kernel = KernelFor(model);
    return kernel == nullptr || kernel->HasTiles(segment);
  }
  [[nodiscard]] bool Serial(const Model& model) const override {
    return sampler_.AtAnyCost() || KernelFor(model) == nullptr;
  }
  [[nodiscard]] std::uint64_t Mismatches() const override {
    return std::ranges::count_if(kernels_, [](const DirectKernel& kernel) { return kernel.faulty.load(); });
  }

  void Prepare(const Model& model, const Segment& segment) override {
    if (DirectKernel* kernel = KernelFor(model)) kernel->Prepare(model, segment);
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const auto score = [&](Scorer& scorer) {
      scorer.Best(scan, ranking, results, work);
      ApplyMargin(scan.requests, ranking, results);
    };
    Audited(scan, score, [&](const Sample& sample) { return sample.Agrees(ranking, results); });
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    const std::size_t before = matches.size();
    bool whole = true;
    const auto score = [&](Scorer& scorer) {
      matches.resize(before);
      whole = scorer.Below(scan, max_matches, matches, work);
    };
    Audited(scan, score,
            [&](const Sample& sample) { return !whole || sample.Agrees(std::span(matches).subspan(before)); });
    return whole;
  }

  void Recheck(const Scan& scan, const Ranking* ranking) override {
    DirectKernel* kernel = KernelFor(scan.model);
    for (; kernel != nullptr && !AnswersRight(*kernel, scan, ranking); kernel = KernelFor(scan.model)) Bar(*kernel);
  }

 private:
  // The fastest that is not known to be faulty, if any.
  [[nodiscard]] DirectKernel* KernelFor(const Model& model) const {
    const auto& fitting = model.attachments.Get(fitting_, [&] {
      std::vector<DirectKernel*> kernels;
      for (DirectKernel& kernel : kernels_) {
        if (kernel.variant.Scores(model.tables)) kernels.push_back(&kernel);
      }
      return kernels;
    });
    for (DirectKernel* kernel : fitting) {
      if (!kernel->faulty && PassedSelfTest(*kernel, model)) return kernel;
      Bar(*kernel);
    }
    return nullptr;
  }

  static void Bar(DirectKernel& kernel) {
    if (kernel.faulty.exchange(true)) return;
    spdlog::error("the host's kernel {} is not used: an answer differs from the serial loop's", kernel.variant.name);
  }

  // A small scan is normally left unchecked: the serial loop would hold up the thread that brought it, and all its
  // callers.
  void Audited(const Scan& scan, const auto& score, const auto& agrees) {
    if (scan.requests.empty()) return;
    while (DirectKernel* kernel = KernelFor(scan.model)) {
      if (!sampler_.AtAnyCost() && IsSmall(scan.requests.size(), scan.Pairs())) return score(*kernel);
      const auto start = std::chrono::steady_clock::now();
      score(*kernel);
      if (sampler_.Passes(scan, std::chrono::steady_clock::now() - start, agrees)) return;
      Bar(*kernel);
    }
    score(*reference_);
  }

  Workers workers_;
  mutable std::list<DirectKernel> kernels_;
  const std::unique_ptr<Backend> reference_ = MakeReferenceBackend();
  const AttachmentKey<std::vector<DirectKernel*>> fitting_;
  Sampler sampler_;
};

}  // namespace

std::unique_ptr<Backend> MakeHostBackend(const HostOptions& options) { return std::make_unique<HostBackend>(options); }

}  // namespace glyphd
