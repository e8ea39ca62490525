#include "engine/opencl/launcher.h"

#include <algorithm>
#include <future>
#include <new>
#include <thread>
#include <utility>

namespace glyphd {
namespace {

bool Finished(const cl::Event& event) { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE; }

// OpenCL has no wait with a time-out. On a processor the kernel needs the cores, so this sleeps until a callback.
void SleepUntilFinished(cl::Event& event, std::chrono::milliseconds timeout) {
  // The callback owns the promise, since it may come long after this has given up.
  auto promise = std::make_unique<std::promise<void>>();
  const std::future<void> finished = promise->get_future();
  const auto notify = [](cl_event /*event*/, cl_int /*status*/, void* data) {
    const std::unique_ptr<std::promise<void>> owned(static_cast<std::promise<void>*>(data));
    owned->set_value();
  };
  event.setCallback(CL_COMPLETE, notify, promise.get());
  std::ignore = promise.release();
  finished.wait_for(timeout);
}

// NVIDIA's callbacks come up to 20 ms late, so a GPU is asked: without a pause at first, then with ones that add 2%.
void PollUntilFinished(const cl::Event& event, std::chrono::milliseconds timeout) {
  constexpr std::chrono::milliseconds kLongestSpin{5};
  const auto start = std::chrono::steady_clock::now();
  while (!Finished(event)) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > timeout) return;
    if (waited > kLongestSpin) std::this_thread::sleep_for(waited / 64);
  }
}

std::size_t WithRoomToSpare(std::size_t bytes, const Device& device) {
  return std::max({bytes, std::min(bytes + bytes / 4, device.largest_buffer), std::size_t{1} << 16U});
}

}  // namespace

Launcher::Launcher(Device device, std::chrono::milliseconds timeout)
    : device_(std::move(device)),
      queue_(device_.context, device_.handle, CL_QUEUE_PROFILING_ENABLE),
      timeout_(timeout) {}

std::span<std::byte> Launcher::Reserve(std::size_t bytes) {
  if (!steps_.empty()) {
    queue_.flush();
    if (!Finished(steps_.back().event)) throw Error(ErrorKind::kDevice, "an earlier launch has still not finished");
    steps_.clear();
  }
  if (MustResize(mirror_.size(), bytes)) MakeMirror(WithRoomToSpare(bytes, device_));
  return mirror_.first(bytes);
}

void Launcher::MakeMirror(std::size_t bytes) {
  mirror_ = {};
  mapping_.reset();
  buffer_ = cl::Buffer();
  if (device_.info.gpu) {
    buffer_ = device_.Allocate(bytes);
    const cl::Buffer pinned = device_.Allocate(bytes, CL_MEM_ALLOC_HOST_PTR);
    // The unmapping is queued behind whatever still uses the memory, and keeps the buffer alive until then.
    // NOLINTNEXTLINE(bugprone-exception-escape): moving a cl::Buffer is not marked noexcept
    const auto unmap = [queue = queue_, pinned](void* memory) {
      clEnqueueUnmapMemObject(queue(), pinned(), memory, 0, nullptr, nullptr);
    };
    mapping_ = {queue_.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes), unmap};
    mirror_ = {static_cast<std::byte*>(mapping_.get()), bytes};
    return;
  }
  // A processor works in the mirror itself, and the transfers copy nothing.
  static constexpr std::align_val_t kPage{4096};
  const std::shared_ptr<void> memory(operator new(bytes, kPage), [](void* owned) { operator delete(owned, kPage); });
  buffer_ = device_.Share(memory, bytes, CL_MEM_READ_WRITE);
  mirror_ = {static_cast<std::byte*>(memory.get()), bytes};
}

const cl::Buffer& Launcher::Scratch(std::size_t bytes) {
  if (MustResize(scratch_bytes_, bytes)) {
    scratch_ = device_.Allocate(WithRoomToSpare(bytes, device_));
    scratch_bytes_ = WithRoomToSpare(bytes, device_);
  }
  return scratch_;
}

void Launcher::Send(std::size_t start, std::size_t end) {
  cl::Event sent;
  queue_.enqueueWriteBuffer(buffer_, CL_FALSE, start, end - start, &mirror_[start], nullptr, &sent);
  steps_.push_back({sent, false});
}

void Launcher::Launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group) {
  cl::Event launched;
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items, group, nullptr, &launched);
  steps_.push_back({launched, true});
}

void Launcher::Fetch(std::size_t start, std::size_t end) {
  cl::Event fetched;
  queue_.enqueueReadBuffer(buffer_, CL_FALSE, start, end - start, &mirror_[start], nullptr, &fetched);
  steps_.push_back({fetched, false});
  queue_.flush();
}

void Launcher::Wait(Work& work, cl_ulong* counted_until) {
  // PoCL may generate a kernel's code in its first launch.
  constexpr std::chrono::milliseconds kFirstTimeout = std::chrono::minutes(5);
  const std::chrono::milliseconds timeout = launched_ || !device_.pocl ? timeout_ : std::max(timeout_, kFirstTimeout);
  queue_.flush();
  cl::Event& last = steps_.back().event;
  device_.info.gpu ? PollUntilFinished(last, timeout) : SleepUntilFinished(last, timeout);
  if (!Finished(last)) {
    throw Error(ErrorKind::kDevice, "a launch did not finish within " + std::to_string(timeout.count()) + " ms");
  }
  cl_ulong own_count = 0;
  cl_ulong& until = counted_until != nullptr ? *counted_until : own_count;
  bool scored = false;
  for (const auto& [event, is_kernel] : std::exchange(steps_, {})) {
    const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "a launch");
    const cl_ulong start = event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    const cl_ulong end = event.getProfilingInfo<CL_PROFILING_COMMAND_END>();
    if (!is_kernel) {
      work.transfer += std::chrono::nanoseconds(end - start);
    } else if (end > until) {
      work.kernel += std::chrono::nanoseconds(end - std::max(start, until));
      until = end;
    }
    scored = scored || is_kernel;
  }
  launched_ = true;
  work.backend = "opencl";
  work.launches += scored ? 1 : 0;
}

}  // namespace glyphd
