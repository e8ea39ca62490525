// A queue, and one buffer through which a launch's input goes to the device and its output comes back.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>

#include "engine/opencl/device.h"
#include "engine/scoring/backend.h"

namespace glyphd {

// The device touches only memory that the buffer owns, so a launch that is given up on can harm no caller.
// One thread at a time.
class Launcher {
 public:
  struct Extent {
    std::size_t input_end;  // The device gets the bytes before this
    std::size_t output_start;
    std::size_t output_end;
  };

  Launcher(const Device& device, std::chrono::milliseconds timeout);

  // Host memory that mirrors Buffer(), until the next call. Throws Error (kDevice) while a launch is overdue.
  std::span<std::byte> Reserve(std::size_t bytes);
  [[nodiscard]] const cl::Buffer& Buffer() const { return buffer_; }

  // Sends the input, runs `items` work-items and fetches the output. Throws Error (kDevice) after the time-out.
  void Run(const cl::Kernel& kernel, std::size_t items, std::size_t group_size, const Extent& extent, Work& work);

 private:
  cl::Context context_;
  cl::CommandQueue queue_;
  std::chrono::milliseconds timeout_;
  bool polls_;
  cl::Buffer buffer_;
  std::span<std::byte> mirror_;
  cl::Event overdue_;
  bool launched_ = false;
};

}  // namespace glyphd
