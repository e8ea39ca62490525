// How fast the cores can multiply bytes, which no kernel that scores by dot products can pass.
#include <chrono>
#include <future>
#include <vector>

namespace glyphd {
namespace {

#ifdef __x86_64__
// Each turn has 12 independent instructions, enough to hide their latency. Returns how many products it made.
double MultiplyForAWhile() {
  constexpr int kTurns = 4'000'000;
  constexpr double kInstructions = 12.0 * kTurns;
#define GLYPHD_TWELVE(instruction)                                                                              \
  for (int turn = 0; turn < kTurns; ++turn) {                                                                   \
    asm volatile(".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction "\\sum\n.endr" ::                           \
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
                       "xmm11");                                                                                \
  }                                                                                                             \
  asm volatile("vzeroupper")
  if (__builtin_cpu_supports("avx512vnni")) {
    GLYPHD_TWELVE("vpdpbusd %%zmm14, %%zmm15, %%zmm");
    return 64 * kInstructions;
  }
  if (__builtin_cpu_supports("avx512bw")) {
    GLYPHD_TWELVE("vpmaddubsw %%zmm14, %%zmm15, %%zmm");
    return 64 * kInstructions;
  }
  if (__builtin_cpu_supports("avx2")) {
    GLYPHD_TWELVE("vpmaddubsw %%ymm14, %%ymm15, %%ymm");
    return 32 * kInstructions;
  }
#undef GLYPHD_TWELVE
  return 0;
}
#else
double MultiplyForAWhile() { return 0; }
#endif

}  // namespace

// Products a second, on so many threads; 0 on a processor without AVX2.
extern "C" double PeakByteProducts(int threads) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<double>> counts(threads);
  for (auto& count : counts) count = std::async(std::launch::async, MultiplyForAWhile);
  double products = 0;
  for (auto& count : counts) products += count.get();
  return products / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace glyphd
