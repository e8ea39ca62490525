#include "engine/opencl/opencl.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "engine/library/digest.h"
#include "engine/model/mutex.h"
#include "engine/opencl/kernel.h"
#include "engine/scoring/audit.h"

namespace glyphd {
namespace {

using VariantList = std::vector<const KernelVariant*>;

const std::vector<KernelVariant>& KernelVariants() {
  static const std::vector<KernelVariant> kVariants = [] {
    std::vector<KernelVariant> variants = GpuVariants();
    std::ranges::move(LaunchedCpuVariants(), std::back_inserter(variants));
    return variants;
  }();
  return kVariants;
}

const KernelVariant& KernelVariantNamed(const std::string& name) {
  const auto found = std::ranges::find(KernelVariants(), name, &KernelVariant::name);
  if (found == KernelVariants().end()) throw Error(ErrorKind::kInvalid, fmt::format("no kernel is named '{}'", name));
  return *found;
}

VariantList VariantsThatFit(const Device& device, const Tables& tables, KernelVariant::Fit least) {
  VariantList list;
  for (const KernelVariant& variant : KernelVariants()) {
    if (variant.fit(device, tables) >= least) list.push_back(&variant);
  }
  return list;
}

// Sends each model to the fastest variant that takes it, builds and passes the self-test.
class OpenClBackend final : public Backend {
 public:
  explicit OpenClBackend(const OpenClOptions& options) : options_(options), device_(Device::Open(options.device)) {}

  [[nodiscard]] std::string_view Name() const override { return "opencl"; }
  [[nodiscard]] std::string Variant(const Model& model) const override { return Choices(model).front()->name; }
  [[nodiscard]] bool Ready(const Model& model) const override { return BuiltFor(model) != nullptr; }

  void Prepare(const Model& model, const Segment& segment) override {
    WithOurErrors(segment, [&] { KernelFor(model).Prepare(model, segment); });
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    if (scan.requests.empty()) return;
    WithOurErrors(scan.segment, [&] { KernelFor(scan.model).Best(scan, ranking, results, work); });
    ApplyMargin(scan.requests, ranking, results);
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    bool whole = true;
    if (scan.requests.empty()) return whole;
    WithOurErrors(scan.segment, [&] { whole = KernelFor(scan.model).Below(scan, max_matches, matches, work); });
    return whole;
  }

 private:
  static bool IsLackOfMemory(const cl::Error& error) {
    return error.err() == CL_OUT_OF_HOST_MEMORY || error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }

  void WithOurErrors(const Segment& segment, const auto& action) const {
    try {
      action();
    } catch (const cl::Error& error) {
      if (!IsLackOfMemory(error)) throw Error(ErrorKind::kDevice, Describe(error));
      if (error.err() == CL_OUT_OF_HOST_MEMORY || device_.own_processor) throw std::bad_alloc();
      throw Error(ErrorKind::kLimit, fmt::format("{} entries do not fit in what is left of the {} MiB of {}",
                                                 segment.Size(), device_.info.memory_bytes >> 20U, device_.info.name));
    }
  }

  // Fastest first, and never none: the last that fits is kept even if it has been barred for another model.
  [[nodiscard]] VariantList Choices(const Model& model) const {
    VariantList choices = model.attachments.Get(fitting_, [&] {
      if (options_.variant.empty()) return VariantsThatFit(device_, model.tables, KernelVariant::Fit::kGood);
      const KernelVariant& named = KernelVariantNamed(options_.variant);
      if (named.fit(device_, model.tables) == KernelVariant::Fit::kNone) {
        throw Error(ErrorKind::kDevice, "the kernel " + named.name + " does not suit this device and model");
      }
      return VariantList{&named};
    });
    const Lock lock(mutex_);
    while (choices.size() > 1 && barred_.contains(choices.front())) choices.erase(choices.begin());
    return choices;
  }

  // Null until it is built.
  [[nodiscard]] Kernel* BuiltFor(const Model& model) const {
    const KernelVariant* variant = Choices(model).front();
    const Lock lock(mutex_);
    const auto built = built_.find(variant);
    return built != built_.end() ? built->second.get() : nullptr;
  }

  // A variant that fails may only have met a passing fault of the device. So it is barred only if a slower one then
  // works, and it fails again after that.
  Kernel& KernelFor(const Model& model) {
    if (Kernel* kernel = BuiltFor(model)) return *kernel;
    const Lock one_build(building_);
    while (BuiltFor(model) == nullptr) {
      const VariantList choices = Choices(model);
      const KernelVariant* fastest = choices.front();
      std::string failure = TryVariant(*fastest, model);
      if (failure.empty()) break;
      const auto works = [&](const KernelVariant* slower) { return TryVariant(*slower, model).empty(); };
      if (std::none_of(choices.begin() + 1, choices.end(), works)) throw Error(ErrorKind::kDevice, failure);
      failure = TryVariant(*fastest, model);
      if (failure.empty()) break;
      spdlog::warn("the kernel {} is not used: {}", fastest->name, failure);
      const Lock lock(mutex_);
      barred_.insert(fastest);
    }
    return *BuiltFor(model);
  }

  // Builds and tests it, and keeps it if it passes. Returns what went wrong, or nothing.
  std::string TryVariant(const KernelVariant& variant, const Model& model) {
    try {
      std::unique_ptr<Kernel> kernel = variant.make(device_, TuningOf(variant), options_);
      if (!PassesSelfTest(*kernel, model)) return "it gave wrong answers for a known batch";
      const Lock lock(mutex_);
      built_.try_emplace(&variant, std::move(kernel));
      return {};
    } catch (const cl::Error& error) {
      if (IsLackOfMemory(error)) throw;
      return Describe(error);
    } catch (const Error& error) {
      return error.what();
    }
  }

  [[nodiscard]] Tuning TuningOf(const KernelVariant& variant) const {
    const auto given = options_.tunings.find(variant.name);
    Tuning tuning = given != options_.tunings.end() ? given->second : Tuning();
    for (const auto& [tunable, values] : variant.space) {
      if (tuning.try_emplace(tunable, values.front()).first->second == 0) {
        throw Error(ErrorKind::kDevice, fmt::format("{} of the kernel {} must be above 0", tunable, variant.name));
      }
    }
    return tuning;
  }

  const OpenClOptions options_;
  const Device device_;
  const AttachmentKey<VariantList> fitting_;
  Mutex building_;  // Taken before mutex_
  mutable Mutex mutex_;
  std::map<const KernelVariant*, std::unique_ptr<Kernel>> built_ GUARDED_BY(mutex_);
  std::set<const KernelVariant*> barred_ GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Backend> MakeOpenClBackend(const OpenClOptions& options) try {
  return std::make_unique<OpenClBackend>(options);
} catch (const cl::Error& error) {
  throw Error(ErrorKind::kDevice, Describe(error));
}

std::vector<std::string> VariantsFor(const std::string& device, const Model& model, bool slow_ones_too) {
  std::vector<std::string> names;
  const auto least = slow_ones_too ? KernelVariant::Fit::kOnRequest : KernelVariant::Fit::kGood;
  for (const KernelVariant* variant : VariantsThatFit(Device::Find(device), model.tables, least)) {
    names.push_back(variant->name);
  }
  return names;
}

TuningSpace TuningSpaceOf(const std::string& variant) { return KernelVariantNamed(variant).space; }

std::string KernelSourceDigest() {
  std::string sources;
  for (const KernelVariant& variant : KernelVariants()) sources += variant.source;
  return DigestOfText(sources).Hex();
}

}  // namespace glyphd
