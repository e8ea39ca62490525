// The host's side of the processors' kernel: what is the same whether it is called or launched.
#pragma once

#include <functional>
#include <memory>

#include "engine/cpu/variants.h"
#include "engine/scoring/backend.h"

namespace glyphd {

// It is never given an empty scan, and may leave results outside the margin for the backend to clear.
class CpuKernel : public Scorer {
 public:
  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) final;
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) final;

  // The memory that each work-item needs. The kernel checks it when it is built.
  static constexpr std::size_t ScratchBytes(CellScorer scorer, std::size_t slots) {
    return 8 * cpu_layout::kMostKeys + (slots + 128) * (scorer == CellScorer::kCodes ? 1088 : 640);
  }

 protected:
  // Given the kernel's counters and output, which last as long as the call.
  using Take = std::function<void(const cpu_layout::Counters&, const std::byte*)>;

  // `slots` is the kernel's MAX_SLOTS.
  CpuKernel(const CpuVariant& variant, std::uint32_t slots, bool sieve)
      : variant_(variant), slots_(slots), sieve_(sieve) {}

  // Runs the kernel once. `launch` lacks only its requests_per_item, and `groups` may be null.
  virtual void Run(const Scan& scan, cpu_layout::Launch launch, const Column* groups, std::size_t output_bytes,
                   Work& work, const Take& take) = 0;

  // As many as it takes for each leaf to serve several, in equal shares for `items` work-items.
  [[nodiscard]] std::uint32_t RequestsPerItem(const cpu_layout::Launch& launch, std::size_t items) const;
  // These are made once, for all kernels that read the same form.
  [[nodiscard]] const std::shared_ptr<const AlignedBytes>& TilesOf(const Segment& segment) const;
  [[nodiscard]] bool HasTiles(const Segment& segment) const;
  static const cpu_layout::Costs& CostsOf(const Model& model);
  static const AlignedBytes& GroupsOf(const Column& groups, const Segment& segment);

 private:
  void Start(const Scan& scan, cpu_layout::Launch launch, const Column* groups, std::size_t output_bytes, Work& work,
             const auto& take);

  const CpuVariant& variant_;
  const std::uint32_t slots_;
  const bool sieve_;
};

}  // namespace glyphd
