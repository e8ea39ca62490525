// Preloaded into a daemon, this spoils its launches for as long as the file $GLYPHD_FAULT_FILE holds one of these:
//   error      the launch is refused
//   mismatch   the kernel does not run, so its output is whatever lay there
//   hang       the kernel does not start
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

namespace {

std::string CurrentFault() {
  std::string fault;
  if (const char* file = std::getenv("GLYPHD_FAULT_FILE")) std::ifstream(file) >> fault;
  return fault;
}

void HoldQueue(cl_command_queue queue) {
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context), nullptr);
  cl_event release = clCreateUserEvent(context, nullptr);
  clEnqueueBarrierWithWaitList(queue, 1, &release, nullptr);
  std::thread([release] {
    while (CurrentFault() == "hang") std::this_thread::sleep_for(std::chrono::milliseconds(10));
    clSetUserEventStatus(release, CL_COMPLETE);
    clReleaseEvent(release);
  }).detach();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name is OpenCL's
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint wait_count, const cl_event* wait_list,
                              cl_event* event) {
  const std::string fault = CurrentFault();
  if (fault == "error") return CL_OUT_OF_RESOURCES;
  if (fault == "mismatch") return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  if (fault == "hang") HoldQueue(queue);
  const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
  return real(queue, kernel, dimensions, offset, items, group, wait_count, wait_list, event);
}
