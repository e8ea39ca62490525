// The one way to put work to a device and wait for it.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/opencl/device.h"

namespace glyphd {

// A queue, and one buffer through which a launch's input goes to the device and its output comes back. The device
// touches only memory that buffers own, so a launch that is given up on can harm no caller. Several launchers can work
// side by side, so that transfers overlap kernels. One thread at a time. Members may throw cl::Error.
class Launcher {
 public:
  Launcher(Device device, std::chrono::milliseconds timeout);

  // Begins a launch. Returns host memory that mirrors Buffer(); both last until the next call. Throws Error (kDevice)
  // while an earlier launch is unfinished.
  std::span<std::byte> Reserve(std::size_t bytes);
  [[nodiscard]] const cl::Buffer& Buffer() const { return buffer_; }
  // At least this much device memory, which the host never sees and nothing clears.
  const cl::Buffer& Scratch(std::size_t bytes);

  // These three return at once. Send and Fetch copy a part of the mirror to the buffer, and back.
  void Send(std::size_t start, std::size_t end);
  void Launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group);
  void Fetch(std::size_t start, std::size_t end);

  // Waits for all that was asked, and adds its cost to `work`. Throws Error (kDevice) after the time-out. Launchers
  // that work side by side share a `counted_until`, so that kernels which overlap count once.
  void Wait(Work& work, cl_ulong* counted_until = nullptr);

 private:
  struct Step {  // NOLINT(bugprone-exception-escape): moving a cl::Event is not marked noexcept
    cl::Event event;
    bool is_kernel;
  };

  void MakeMirror(std::size_t bytes);

  Device device_;
  cl::CommandQueue queue_;
  std::chrono::milliseconds timeout_;
  bool launched_ = false;
  cl::Buffer buffer_;
  std::span<std::byte> mirror_;
  std::shared_ptr<void> mapping_;  // Of the pinned memory that is a GPU's mirror
  cl::Buffer scratch_;
  std::size_t scratch_bytes_ = 0;
  std::vector<Step> steps_;  // Since the last Wait that returned
};

}  // namespace glyphd
