#include "engine/opencl/opencl.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "engine/library/digest.h"
#include "engine/opencl/variants.h"
#include "engine/scoring/audit.h"
#include "engine/scoring/host.h"

namespace glyphd {
namespace {

using VariantList = std::vector<const KernelVariant*>;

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
  [[nodiscard]] std::string Variant(const Model& model) const override { return Pick(model).first->name; }
  [[nodiscard]] bool Ready(const Model& model) const override { return Pick(model).second != nullptr; }

  void Prepare(const Model& model, const Segment& segment) override {
    WithDeviceErrors([&] { Built(model).Prepare(model, segment); });
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    if (scan.requests.empty()) return;
    WithDeviceErrors([&] { Built(scan.model).Best(scan, ranking, results, work); });
    ApplyMargin(scan.requests, ranking, results);
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    return scan.requests.empty() ||
           WithDeviceErrors([&] { return Built(scan.model).Below(scan, max_matches, matches, work); });
  }

 private:
  [[nodiscard]] const VariantList& Choices(const Model& model) const {
    return model.attachments.Get(choices_, [&] {
      if (options_.variant.empty()) return VariantsThatFit(device_, model.tables, KernelVariant::Fit::kGood);
      const KernelVariant& named = KernelVariantNamed(options_.variant);
      if (named.fit(device_, model.tables) == KernelVariant::Fit::kNone) {
        throw Error(ErrorKind::kDevice, "the kernel " + named.name + " does not suit this device and model");
      }
      return VariantList{&named};
    });
  }

  // The backend is null until it is built. The last choice is never rejected, so that it can be tried again.
  [[nodiscard]] std::pair<const KernelVariant*, Backend*> Pick(const Model& model) const {
    const VariantList& choices = Choices(model);
    const std::lock_guard lock(mutex_);
    const KernelVariant* variant = *std::find_if(
        choices.begin(), choices.end() - 1, [this](const KernelVariant* each) { return !rejected_.contains(each); });
    const auto built = built_.find(variant);
    return {variant, built != built_.end() ? built->second.get() : nullptr};
  }

  Backend& Built(const Model& model) {
    if (Backend* backend = Pick(model).second) return *backend;
    const std::lock_guard one_build(building_);
    while (true) {
      const auto [variant, backend] = Pick(model);
      if (backend != nullptr) return *backend;
      try {
        std::unique_ptr<Backend> checked =
            WithDeviceErrors([&, chosen = variant] { return BuildAndCheck(*chosen, model); });
        const std::lock_guard lock(mutex_);
        built_[variant] = std::move(checked);
      } catch (const Error& error) {
        if (variant == Choices(model).back()) throw;
        spdlog::warn("the kernel {} is not used: {}", variant->name, error.what());
        const std::lock_guard lock(mutex_);
        rejected_.insert(variant);
      }
    }
  }

  [[nodiscard]] std::unique_ptr<Backend> BuildAndCheck(const KernelVariant& variant, const Model& model) const {
    std::unique_ptr<Backend> backend = variant.Make(device_, options_);
    if (!PassesSelfTest(*backend, *MakeHostBackend(), model)) {
      throw Error(ErrorKind::kDevice, "it gave wrong answers for a known batch");
    }
    return backend;
  }

  const OpenClOptions options_;
  const Device device_;
  const AttachmentKey<VariantList> choices_;
  std::mutex building_;
  mutable std::mutex mutex_;
  std::map<const KernelVariant*, std::unique_ptr<Backend>> built_;
  std::set<const KernelVariant*> rejected_;
};

}  // namespace

std::vector<DeviceInfo> ListDevices() {
  std::vector<DeviceInfo> devices;
  for (const cl::Device& device : AllDevices()) devices.push_back(InfoOf(device));
  return devices;
}

std::unique_ptr<Backend> MakeOpenClBackend(const OpenClOptions& options) {
  return std::make_unique<OpenClBackend>(options);
}

std::vector<std::string> VariantsFor(const std::string& device, const Model& model, bool slow_ones_too) {
  std::vector<std::string> names;
  const auto least = slow_ones_too ? KernelVariant::Fit::kOnRequest : KernelVariant::Fit::kGood;
  for (const KernelVariant* variant : VariantsThatFit(Device::Find(device), model.tables, least)) {
    names.push_back(variant->name);
  }
  return names;
}

std::map<std::string, std::vector<std::uint32_t>> TuningSpace(const std::string& variant) {
  return KernelVariantNamed(variant).space;
}

std::string KernelSourceDigest() {
  std::string sources;
  for (const KernelVariant& variant : KernelVariants()) sources += variant.source;
  return DigestOfText(sources).Hex();
}

}  // namespace glyphd
