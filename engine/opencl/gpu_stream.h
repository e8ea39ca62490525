// A queue with its own staging memory. Several work side by side, so that transfers overlap kernels.
#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "engine/opencl/device.h"

namespace glyphd {

// The device touches only memory that the stream owns, so a launch that is given up on can harm no caller.
// One thread at a time. Members may throw cl::Error.
class Stream {
 public:
  // On the device's clock.
  struct Timing {
    std::chrono::nanoseconds transfer;
    std::chrono::nanoseconds first_kernel_start;
    std::chrono::nanoseconds last_kernel_end;
  };

  // Pins and maps room for so many requests and results, once.
  Stream(const Device& device, std::size_t requests, std::size_t results);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] const cl::Buffer& Requests() const { return requests_; }
  [[nodiscard]] const cl::Buffer& Results() const { return results_; }
  // At least this much device memory, for kernels to hand on to one another.
  const cl::Buffer& Scratch(std::size_t bytes);

  // These three return at once. Send throws Error (kDevice) while earlier work is unfinished.
  void Send(std::span<const Record> requests);
  void Launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group);
  void Fetch(std::size_t count);

  // Waits for what Fetch asked for, and copies it out. Throws Error (kDevice) after the time-out.
  Timing Collect(std::span<Result> results, std::chrono::milliseconds timeout);

 private:
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Buffer requests_;
  cl::Buffer results_;
  cl::Buffer scratch_;
  std::size_t scratch_bytes_ = 0;
  cl::Buffer pinned_;
  Record* staged_requests_;
  Result* staged_results_;
  std::vector<cl::Event> events_;  // Since the last Send: its own, the kernels', then Fetch's
};

}  // namespace glyphd
