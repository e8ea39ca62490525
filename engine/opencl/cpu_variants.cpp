// The variants for processors.
#include <algorithm>

#include "embedded/kCpuAnswerSource.h"
#include "embedded/kCpuBoxesSource.h"
#include "embedded/kCpuCodesSource.h"
#include "embedded/kCpuCollectSource.h"
#include "embedded/kCpuDotSource.h"
#include "embedded/kCpuLayoutSource.h"
#include "embedded/kCpuLeafSource.h"
#include "embedded/kCpuListsSource.h"
#include "embedded/kCpuPortableSource.h"
#include "embedded/kCpuShuffleSource.h"
#include "embedded/kCpuSieveSource.h"
#include "embedded/kCpuX86Source.h"
#include "engine/opencl/cpu_kernel.h"
#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

enum class Instructions { kAny, kAvx2, kAvx512, kVnni, kVbmi2 };

bool HasInstructions(const Device& device, Instructions instructions) {
  if (instructions == Instructions::kAny) return true;
#ifdef __x86_64__
  return device.own_processor && __builtin_cpu_supports("avx2") &&
         (instructions < Instructions::kAvx512 || __builtin_cpu_supports("avx512bw")) &&
         (instructions < Instructions::kVnni || __builtin_cpu_supports("avx512vnni")) &&
         (instructions < Instructions::kVbmi2 || __builtin_cpu_supports("avx512vbmi2"));
#else
  std::ignore = device;
  return false;
#endif
}

bool Scores(CellScorer scorer, const Tables& tables) {
  if (scorer == CellScorer::kCodes) return IsHamming(tables);
  return scorer == CellScorer::kShuffle || SquareWeight(tables).has_value();
}

std::string SourceOf(CellScorer scorer, Instructions needs) {
  std::string source(embedded::kCpuLayoutSource);
  source += needs == Instructions::kAny ? embedded::kCpuPortableSource : embedded::kCpuX86Source;
  source += embedded::kCpuCollectSource;
  if (scorer == CellScorer::kCodes) {
    source += embedded::kCpuCodesSource;
  } else {
    source += scorer == CellScorer::kDot ? embedded::kCpuDotSource : embedded::kCpuShuffleSource;
    source.append(embedded::kCpuBoxesSource).append(embedded::kCpuListsSource);
    source.append(embedded::kCpuLeafSource).append(embedded::kCpuSieveSource);
  }
  return source += embedded::kCpuAnswerSource;
}

KernelVariant CpuVariant(std::string name, CellScorer scorer, Instructions needs, TuningSpace space) {
  const auto fit = [scorer, needs](const Device& device, const Tables& tables) {
    if (device.info.gpu || !Scores(scorer, tables) || !HasInstructions(device, std::min(needs, Instructions::kAvx2))) {
      return KernelVariant::Fit::kNone;
    }
    return HasInstructions(device, needs) ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
  };
  const auto make = [scorer, needs](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
    const CpuProgram program{
        .source = SourceOf(scorer, needs),
        .scorer = scorer,
        .lanes = needs >= Instructions::kAvx512 ? 64U : 32U,
        .native = HasInstructions(device, std::min(needs, Instructions::kAvx512)),
        .vnni = needs == Instructions::kVnni && HasInstructions(device, needs),
        .compress = needs >= Instructions::kAvx512 && HasInstructions(device, Instructions::kVbmi2)};
    return MakeCpuKernel(device, program, tuning, options);
  };
  return {std::move(name), SourceOf(scorer, needs), fit, std::move(space), make};
}

}  // namespace

std::vector<KernelVariant> CpuVariants() {
  const TuningSpace codes = {{"requests_per_item", {256, 128, 512}}, {"tile_requests", {1}}};
  const auto tiles = [](std::vector<std::uint32_t> sizes) {
    return TuningSpace{{"requests_per_item", {8192, 4096, 2048}}, {"tile_requests", std::move(sizes)}};
  };
  return {
      CpuVariant("hamming-avx512", CellScorer::kCodes, Instructions::kAvx512, codes),
      CpuVariant("hamming-avx2", CellScorer::kCodes, Instructions::kAvx2, codes),
      CpuVariant("dot-vnni", CellScorer::kDot, Instructions::kVnni, tiles({4, 3, 2})),
      CpuVariant("dot-avx512", CellScorer::kDot, Instructions::kAvx512, tiles({2, 3, 4})),
      CpuVariant("shuffle-avx512", CellScorer::kShuffle, Instructions::kAvx512, tiles({2, 1, 4})),
      CpuVariant("dot-avx2", CellScorer::kDot, Instructions::kAvx2, tiles({2, 1, 3})),
      CpuVariant("shuffle-avx2", CellScorer::kShuffle, Instructions::kAvx2, tiles({2, 1, 3})),
      CpuVariant("portable", CellScorer::kShuffle, Instructions::kAny, tiles({1, 2})),
  };
}

}  // namespace glyphd
