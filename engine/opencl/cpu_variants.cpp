// The variants for processors.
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
                          TuningSpace space) {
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

}  // namespace

std::vector<KernelVariant> CpuVariants() {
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
  const TuningSpace one_group = {{"group_pairs", {32}}, {"tile_requests", {1}}};
  const TuningSpace groups = {{"group_pairs", {2, 1, 4}}};

  return {
      WalkVariant({"hamming-avx512", bits, {64, 1, true}}, Instructions::kAvx512, IsHamming, one_group),
      WalkVariant({"hamming-avx2", bits, {32, 1, true}}, Instructions::kAvx2, IsHamming, one_group),
      WalkVariant({"dot-vnni", dot, {32, 4}}, Instructions::kVnni, SquaredCells, {}),
      WalkVariant({"shuffle-avx512", shuffle, {64}}, Instructions::kAvx512, AnyTables, groups),
      WalkVariant({"dot-avx2", dot, {32, 2}}, Instructions::kAvx2, SquaredCells, {}),
      WalkVariant({"shuffle-avx2", shuffle, {32}}, Instructions::kAvx2, AnyTables, groups),
      WalkVariant({"portable", portable, {32}}, Instructions::kAny, AnyTables, {}),
  };
}

}  // namespace glyphd
