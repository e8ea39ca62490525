#include "engine/opencl/launcher.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "engine/opencl/poll.h"

namespace glyphd {
namespace {

constexpr std::align_val_t kMirrorAlignment{4096};
constexpr std::size_t kLargestKeptMirror = std::size_t{64} << 20U;
// PoCL generates a kernel's code in its first launch.
constexpr std::chrono::milliseconds kFirstLaunchTimeout = std::chrono::minutes(5);

std::chrono::nanoseconds DurationOf(const cl::Event& event) {
  return std::chrono::nanoseconds(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                  event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

}  // namespace

Launcher::Launcher(const Device& device, std::chrono::milliseconds timeout)
    : context_(device.context),
      queue_(device.context, device.handle, CL_QUEUE_PROFILING_ENABLE),
      timeout_(timeout),
      polls_(device.info.gpu) {}

std::span<std::byte> Launcher::Reserve(std::size_t bytes) {
  if (overdue_() != nullptr && overdue_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
    throw Error(ErrorKind::kDevice, "an earlier launch has still not finished");
  }
  overdue_ = cl::Event();
  if (bytes > mirror_.size() || mirror_.size() > std::max(kLargestKeptMirror, 4 * bytes)) {
    buffer_ = cl::Buffer();
    mirror_ = {};
    const std::size_t size = std::max<std::size_t>(bytes + bytes / 4, 1U << 16U);
    const auto release = [](cl_mem /*buffer*/, void* memory) { operator delete(memory, kMirrorAlignment); };
    const auto discard = [](void* memory) { operator delete(memory, kMirrorAlignment); };
    std::unique_ptr<void, decltype(discard)> memory(operator new(size, kMirrorAlignment));
    // A processor then works in the mirror itself, and the transfers copy nothing.
    buffer_ = cl::Buffer(context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, size, memory.get());
    buffer_.setDestructorCallback(release, memory.get());
    mirror_ = {static_cast<std::byte*>(memory.release()), size};
  }
  return mirror_.first(bytes);
}

void Launcher::Run(const cl::Kernel& kernel, std::size_t items, std::size_t group_size, const Extent& extent,
                   Work& work) {
  cl::Event sent;
  cl::Event scored;
  cl::Event fetched;
  queue_.enqueueWriteBuffer(buffer_, CL_FALSE, 0, extent.input_end, mirror_.data(), nullptr, &sent);
  overdue_ = sent;
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, (items + group_size - 1) / group_size * group_size, group_size,
                              nullptr, &scored);
  overdue_ = scored;
  queue_.enqueueReadBuffer(buffer_, CL_FALSE, extent.output_start, extent.output_end - extent.output_start,
                           &mirror_[extent.output_start], nullptr, &fetched);
  overdue_ = fetched;
  queue_.flush();
  const std::chrono::milliseconds timeout = launched_ ? timeout_ : std::max(timeout_, kFirstLaunchTimeout);
  if (!(polls_ ? PolledDoneWithin(fetched, timeout) : FinishesWithin(fetched, timeout))) {
    throw Error(ErrorKind::kDevice, fmt::format("a launch did not finish within {} ms", timeout.count()));
  }
  overdue_ = cl::Event();
  launched_ = true;
  work.backend = "opencl";
  ++work.launches;
  work.transfer += DurationOf(sent) + DurationOf(fetched);
  work.kernel += DurationOf(scored);
}

}  // namespace glyphd
