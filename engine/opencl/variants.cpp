#include "engine/opencl/variants.h"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kCollectSource.h"
#include "embedded/kLayoutSource.h"
#include "embedded/kScanBitsSource.h"
#include "embedded/kScanTilesSource.h"
#include "embedded/kTileDotSource.h"
#include "embedded/kTilePortableSource.h"
#include "embedded/kTileShuffleSource.h"
#include "embedded/kTileVectorSource.h"
#include "embedded/kWalkSource.h"
#include "engine/opencl/gpu_variants.h"
#include "engine/opencl/walk.h"
#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

enum class Instructions { kAny, kAvx2, kAvx512, kVnni };

bool HasInstructions(const Device& device, Instructions instructions) {
  if (instructions == Instructions::kAny) return true;
#ifdef __x86_64__
  return device.own_processor && __builtin_cpu_supports("avx2") &&
         (instructions < Instructions::kAvx512 || __builtin_cpu_supports("avx512bw")) &&
         (instructions < Instructions::kVnni || __builtin_cpu_supports("avx512vnni"));
#else
  std::ignore = device;
  return false;
#endif
}

// Zen 4 does a 512-bit operation in two halves, so tiles of 64 gain nothing there, and the sieve skips less with them.
bool HalvesWideVectors() {
#ifdef __x86_64__
  return __builtin_cpu_is("amdfam19h") != 0;
#else
  return false;
#endif
}

bool AnyTables(const Tables& /*tables*/) { return true; }
bool SquaredCells(const Tables& tables) { return SquareWeight(tables).has_value(); }

KernelVariant WalkVariant(const WalkKernel& kernel, Instructions needs, bool (*takes)(const Tables&),
                          KernelVariant::Space space) {
  space.insert({{"requests_per_item", {128, 16, 32, 64, 256, 512}},
                {"cached_kib", {8192, 256}},
                {"scan_requests", {64, 16, 32, 128}},
                {"tile_requests", needs >= Instructions::kAvx512 ? std::vector{4U, 2U, 3U} : std::vector{2U, 3U, 4U}},
                {"work_group_size", {1, 4}}});
  const bool outrun = kernel.shape.lanes == 64 && !kernel.shape.bit_planes && HalvesWideVectors();
  const auto fit = [needs, takes, outrun](const Device& device, const Tables& tables) {
    if (!takes(tables) || !HasInstructions(device, std::min(needs, Instructions::kAvx2)))
      return KernelVariant::Fit::kNone;
    return HasInstructions(device, needs) && !outrun ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
  };
  const auto make = [kernel, needs](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
    WalkKernel here = kernel;
    here.native = HasInstructions(device, needs);
    return MakeWalk(device, here, tuning, options);
  };
  return {kernel.name, kernel.source, fit, std::move(space), make};
}

std::vector<KernelVariant> ListVariants() {
  const auto program = [](std::string_view shared, std::string_view tile_scorer, std::string_view scan) {
    return fmt::format("{}{}{}{}{}{}", embedded::kLayoutSource, shared, tile_scorer, embedded::kCollectSource, scan,
                       embedded::kWalkSource);
  };
  const std::string shuffle =
      program(embedded::kTileVectorSource, embedded::kTileShuffleSource, embedded::kScanTilesSource);
  const std::string dot = program(embedded::kTileVectorSource, embedded::kTileDotSource, embedded::kScanTilesSource);
  const std::string bits =
      program(embedded::kTileVectorSource, embedded::kTileShuffleSource, embedded::kScanBitsSource);
  const std::string portable = program("", embedded::kTilePortableSource, embedded::kScanTilesSource);
  const KernelVariant::Space one_group = {{"group_pairs", {32}}, {"tile_requests", {1}}};
  const KernelVariant::Space groups = {{"group_pairs", {2, 1, 4}}};

  KernelVariant portable_gpu = WalkVariant({"portable-gpu", portable, {32}}, Instructions::kAny, AnyTables,
                                           {{"requests_per_item", {1, 2, 4}},
                                            {"cached_kib", {8192}},
                                            {"scan_requests", {4}},
                                            {"tile_requests", {1, 2, 4}},
                                            {"work_group_size", {32, 64, 128}}});
  portable_gpu.fit = [](const Device& device, const Tables& /*tables*/) {
    return device.info.gpu ? KernelVariant::Fit::kGood : KernelVariant::Fit::kNone;
  };
  const std::vector<KernelVariant> walks = {
      WalkVariant({"hamming-avx512", bits, {64, 1, true}}, Instructions::kAvx512, IsHamming, one_group),
      WalkVariant({"hamming-avx2", bits, {32, 1, true}}, Instructions::kAvx2, IsHamming, one_group),
      WalkVariant({"dot-vnni", dot, {32, 4}}, Instructions::kVnni, SquaredCells, {}),
      WalkVariant({"shuffle-avx512", shuffle, {64}}, Instructions::kAvx512, AnyTables, groups),
      WalkVariant({"dot-avx2", dot, {32, 2}}, Instructions::kAvx2, SquaredCells, {}),
      WalkVariant({"shuffle-avx2", shuffle, {32}}, Instructions::kAvx2, AnyTables, groups),
      portable_gpu,
      WalkVariant({"portable", portable, {32}}, Instructions::kAny, AnyTables, {}),
  };
  std::vector<KernelVariant> variants = GpuVariants();
  variants.insert(variants.end(), walks.begin(), walks.end());
  return variants;
}

}  // namespace

std::unique_ptr<Backend> KernelVariant::Make(const Device& device, const OpenClOptions& options) const {
  const auto given = options.tunings.find(name);
  Tuning tuning = given != options.tunings.end() ? given->second : Tuning();
  for (const auto& [tunable, values] : space) {
    if (tuning.try_emplace(tunable, values.front()).first->second == 0) {
      throw Error(ErrorKind::kDevice, fmt::format("{} of the kernel {} must be above 0", tunable, name));
    }
  }
  return make(device, tuning, options);
}

const std::vector<KernelVariant>& KernelVariants() {
  static const std::vector<KernelVariant> kVariants = ListVariants();
  return kVariants;
}

const KernelVariant& KernelVariantNamed(const std::string& name) {
  const auto found = std::ranges::find(KernelVariants(), name, &KernelVariant::name);
  if (found == KernelVariants().end()) throw Error(ErrorKind::kInvalid, fmt::format("no kernel is named '{}'", name));
  return *found;
}

}  // namespace glyphd
