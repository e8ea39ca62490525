// Waiting for a GPU. OpenCL has no wait with a time-out, and NVIDIA's callbacks come up to 20 ms late.
#pragma once

#include <chrono>
#include <thread>

#include "engine/opencl/device.h"

namespace glyphd {

// As FinishesWithin, but by asking: without a pause at first, and then with pauses that add 2% at most.
inline bool PolledDoneWithin(const cl::Event& event, std::chrono::milliseconds timeout) {
  constexpr std::chrono::milliseconds kLongestSpin{5};
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "a launch");
    const auto waited = std::chrono::steady_clock::now() - start;
    if (status == CL_COMPLETE || waited > timeout) return status == CL_COMPLETE;
    if (waited > kLongestSpin) std::this_thread::sleep_for(waited / 64);
  }
}

}  // namespace glyphd
