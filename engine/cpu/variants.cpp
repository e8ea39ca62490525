#include "engine/cpu/variants.h"

#include "engine/sieve/formulas.h"

extern "C" glyphd::cpu_layout::Entry GlyphdHammingAvx512, GlyphdHammingAvx2, GlyphdHammingNeon, GlyphdDotVnni,
    GlyphdDotAvx512, GlyphdDotAvx2, GlyphdShuffleAvx512, GlyphdShuffleAvx2, GlyphdShuffleNeon, GlyphdPortable;

namespace glyphd {

bool HasInstructions(Instructions instructions) {
#ifdef __x86_64__
  return instructions == Instructions::kAny ||
         (instructions >= Instructions::kAvx2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
          (instructions < Instructions::kAvx512 || __builtin_cpu_supports("avx512bw")) &&
          (instructions < Instructions::kVnni || __builtin_cpu_supports("avx512vnni")) &&
          (instructions < Instructions::kVbmi2 || __builtin_cpu_supports("avx512vbmi2")));
#else
  return instructions <= Instructions::kNeon;  // Every 64-bit Arm has it, and no other processor has such a variant
#endif
}

bool CpuVariant::Scores(const Tables& tables) const {
  if (scorer == CellScorer::kCodes) return IsHamming(tables);
  return scorer == CellScorer::kShuffle || SquareWeight(tables).has_value();
}

const std::vector<CpuVariant>& CpuVariants() {
  // Never destroyed, since a thread may still be scoring when statics are.
  static const auto* const kVariants = new std::vector<CpuVariant>{
#if defined(__x86_64__)
      {"hamming-avx512", CellScorer::kCodes, Instructions::kAvx512, {1}, GlyphdHammingAvx512},
      {"hamming-avx2", CellScorer::kCodes, Instructions::kAvx2, {1}, GlyphdHammingAvx2},
      {"dot-vnni", CellScorer::kDot, Instructions::kVnni, {4, 3, 2}, GlyphdDotVnni},
      {"dot-avx512", CellScorer::kDot, Instructions::kAvx512, {2, 3, 4}, GlyphdDotAvx512},
      {"shuffle-avx512", CellScorer::kShuffle, Instructions::kAvx512, {2, 1, 4}, GlyphdShuffleAvx512},
      {"dot-avx2", CellScorer::kDot, Instructions::kAvx2, {2, 1, 3}, GlyphdDotAvx2},
      {"shuffle-avx2", CellScorer::kShuffle, Instructions::kAvx2, {2, 1, 3}, GlyphdShuffleAvx2},
#elif defined(__aarch64__)
      {"hamming-neon", CellScorer::kCodes, Instructions::kNeon, {1}, GlyphdHammingNeon},
      {"shuffle-neon", CellScorer::kShuffle, Instructions::kNeon, {2, 1, 3}, GlyphdShuffleNeon},
#endif
      {"portable", CellScorer::kShuffle, Instructions::kAny, {1, 2}, GlyphdPortable},
  };
  return *kVariants;
}

}  // namespace glyphd
