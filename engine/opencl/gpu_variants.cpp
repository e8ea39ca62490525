#include "engine/opencl/gpu_variants.h"

#include <fmt/format.h>

#include "embedded/kGpuCommonSource.h"
#include "embedded/kGpuDotSource.h"
#include "embedded/kGpuScanSource.h"
#include "embedded/kGpuTableSource.h"
#include "engine/opencl/gpu_scan.h"
#include "engine/opencl/gpu_tables.h"
#include "engine/sieve/formulas.h"

namespace glyphd {
namespace {

// 90 for an H100; 0 for a device that is not NVIDIA's, or not under NVIDIA's driver.
cl_uint ComputeCapability(const Device& device) {
  if (device.handle.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") == std::string::npos) return 0;
  return 10 * device.handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
         device.handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
}

bool EveryModel(const Tables& /*tables*/) { return true; }
bool OnlySquares(const Tables& tables) { return SquareWeight(tables).value_or(0) > 0; }

KernelVariant GpuVariant(const GpuKernel& kernel, cl_uint least_capability, bool (*takes)(const Tables&),
                         KernelVariant::Space space) {
  space.insert({{"chunk_requests", {16384, 8192, 32768}}, {"groups_per_unit", {4, 1, 2, 8, 16}}});
  const auto fit = [least_capability, takes](const Device& device, const Tables& tables) {
    const bool runs = WithDeviceErrors([&] { return ComputeCapability(device); }) >= least_capability;
    if (!runs || !takes(tables)) return KernelVariant::Fit::kNone;
    return device.info.gpu ? KernelVariant::Fit::kGood : KernelVariant::Fit::kOnRequest;
  };
  const auto make = [kernel](const Device& device, const Tuning& tuning, const OpenClOptions& options) {
    const KernelVariant& walk = KernelVariantNamed(device.info.gpu ? "portable-gpu" : "portable");
    return MakeGpuScan(device, kernel, tuning, options, walk.Make(device, options));
  };
  return {kernel.name, kernel.source + kernel.options, fit, std::move(space), make};
}

}  // namespace

std::vector<KernelVariant> GpuVariants() {
  const auto around = [](std::string_view filter) {
    return fmt::format("{}{}{}", embedded::kGpuCommonSource, filter, embedded::kGpuScanSource);
  };
  const std::string dot = around(embedded::kGpuDotSource);
  const KernelVariant::Space dot_space = {
      {"work_group_size", {128, 64, 256}}, {"requests_per_item", {2, 1, 4}}, {"tile_candidates", {128, 256}}};
  // Tensor cores are quick enough to repay a filter that lets more through; dp4a is not. Without either, looking
  // costs up is faster than multiplying, and gpu-dot is there so that any device can test what those two rest on.
  return {
      GpuVariant(
          {"gpu-mma", dot, "-DNVIDIA_PTX -DTENSOR_CORES", 4, 6}, 80, DistancesFilterWell,
          {{"work_group_size", {256, 128, 512}}, {"requests_per_item", {4, 2, 6, 8}}, {"tile_candidates", {128, 256}}}),
      GpuVariant({"gpu-dp4a", dot, "-DNVIDIA_PTX", 1, 6}, 61, OnlySquares, dot_space),
      GpuVariant(
          {"gpu-table", around(embedded::kGpuTableSource), "", 1, 5}, 0, EveryModel,
          {{"work_group_size", {256, 64, 128}}, {"requests_per_item", {2, 1, 4}}, {"tile_candidates", {32, 64, 128}}}),
      GpuVariant({"gpu-dot", dot, "", 1, 6}, 0, DistancesFilterWell, dot_space),
  };
}

}  // namespace glyphd
