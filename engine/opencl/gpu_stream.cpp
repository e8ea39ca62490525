#include "engine/opencl/gpu_stream.h"

#include <cstring>
#include <string>
#include <utility>

#include "engine/opencl/poll.h"

namespace glyphd {
namespace {

std::chrono::nanoseconds StartOf(const cl::Event& event) {
  return std::chrono::nanoseconds(event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

std::chrono::nanoseconds EndOf(const cl::Event& event) {
  return std::chrono::nanoseconds(event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

}  // namespace

Stream::Stream(const Device& device, std::size_t requests, std::size_t results)
    : context_(device.context),
      queue_(context_, device.handle, CL_QUEUE_PROFILING_ENABLE),
      requests_(context_, CL_MEM_READ_ONLY, requests * sizeof(Record)),
      results_(context_, CL_MEM_READ_WRITE, results * sizeof(Result)),
      pinned_(context_, CL_MEM_ALLOC_HOST_PTR, requests * sizeof(Record) + results * sizeof(Result)),
      staged_requests_(static_cast<Record*>(
          queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, pinned_.getInfo<CL_MEM_SIZE>()))),
      staged_results_(reinterpret_cast<Result*>(staged_requests_ + requests)) {}

Stream::~Stream() {
  // The unmapping is queued behind whatever still uses the memory, and keeps the buffer alive until then.
  clEnqueueUnmapMemObject(queue_(), pinned_(), staged_requests_, 0, nullptr, nullptr);
}

const cl::Buffer& Stream::Scratch(std::size_t bytes) {
  if (bytes > scratch_bytes_) {
    scratch_ = cl::Buffer(context_, CL_MEM_READ_WRITE, 2 * bytes);
    scratch_bytes_ = 2 * bytes;
  }
  return scratch_;
}

void Stream::Send(std::span<const Record> requests) {
  if (!events_.empty() && events_.back().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
    queue_.flush();
    throw Error(ErrorKind::kDevice, "an earlier launch has still not finished");
  }
  std::memcpy(staged_requests_, requests.data(), requests.size_bytes());
  cl::Event sent;
  queue_.enqueueWriteBuffer(requests_, CL_FALSE, 0, requests.size_bytes(), staged_requests_, nullptr, &sent);
  events_ = {sent};
}

void Stream::Launch(const cl::Kernel& kernel, const cl::NDRange& items, const cl::NDRange& group) {
  cl::Event launched;
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items, group, nullptr, &launched);
  events_.push_back(launched);
}

void Stream::Fetch(std::size_t count) {
  cl::Event fetched;
  queue_.enqueueReadBuffer(results_, CL_FALSE, 0, count * sizeof(Result), staged_results_, nullptr, &fetched);
  events_.push_back(fetched);
  queue_.flush();
}

Stream::Timing Stream::Collect(std::span<Result> results, std::chrono::milliseconds timeout) {
  if (!PolledDoneWithin(events_.back(), timeout)) {
    throw Error(ErrorKind::kDevice, "a launch did not finish within " + std::to_string(timeout.count()) + " ms");
  }
  const std::vector<cl::Event> events = std::exchange(events_, {});
  std::memcpy(results.data(), staged_results_, results.size_bytes());
  return {EndOf(events.front()) - StartOf(events.front()) + EndOf(events.back()) - StartOf(events.back()),
          StartOf(events[1]), EndOf(events[events.size() - 2])};
}

}  // namespace glyphd
