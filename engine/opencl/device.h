// An OpenCL device: finding it, building programs for it, and its memory.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/opencl/loader.h"
#include "engine/opencl/opencl.h"
#include "glyphd/error.h"

namespace glyphd {

// Copies share one context. Members may throw cl::Error.
struct Device {  // NOLINT(bugprone-exception-escape): moving a cl::Context is not marked noexcept
  // The one that ChooseDevice names. It has no context, since that takes a GPU a good part of a second.
  static Device Find(const std::string& name);
  // The same with a context, which the members below need.
  static Device Open(const std::string& name);

  // Throws Error (kDevice) with the build log, or where PoCL lacks memory or a cache folder.
  [[nodiscard]] cl::Program Build(const std::string& source, const std::string& options) const;
  // Every buffer comes from here. Throws Error (kLimit) past the largest that the device allows.
  [[nodiscard]] cl::Buffer Allocate(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                                    void* host_memory = nullptr) const;
  // A read-only copy of `bytes` bytes, of which there may be none.
  [[nodiscard]] cl::Buffer Upload(const void* data, std::size_t bytes) const;
  template <typename T, typename Allocator>
  [[nodiscard]] cl::Buffer Upload(const std::vector<T, Allocator>& values) const {
    return Upload(values.data(), values.size() * sizeof(T));
  }
  // For a processor, which works in this very memory. The buffer keeps it alive.
  [[nodiscard]] cl::Buffer Share(std::shared_ptr<void> memory, std::size_t bytes, cl_mem_flags flags) const;

  cl::Device handle;
  cl::Context context;
  DeviceInfo info;
  std::size_t largest_buffer;
  bool pocl;
  bool own_processor;      // It is PoCL on the processor that runs this program
  cl_uint ptx_capability;  // 90 for an H100; 0 unless NVIDIA's own compiler, which takes inline PTX, builds for it
};

// Names the call that failed, and its code.
std::string Describe(const cl::Error& error);

}  // namespace glyphd
