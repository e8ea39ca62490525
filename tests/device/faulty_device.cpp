// Preloaded into a daemon, this spoils OpenCL for as long as the file $GLYPHD_FAULT_FILE holds one of these:
//   error          a launch is refused
//   error-once     the same, but the first refusal empties the file
//   mismatch       the kernel does not run, so its output is whatever lay there
//   hang           the kernel does not start
//   host-memory    a launch is refused for lack of the host's memory
//   device-memory  a launch is refused for lack of the device's
//   small-buffers  no buffer may be larger than 8 MiB
//   first-program  the program that was built first never builds
//   platform       a platform that only returns errors comes before the real ones
//   gpu            the device says that it is a GPU of NVIDIA's, as one under PoCL's CUDA driver does
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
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

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

cl_platform_id BrokenPlatform() {
  static int platform = 0;
  return reinterpret_cast<cl_platform_id>(&platform);
}

template <typename T>
cl_int Reply(const T& answer, void* value, size_t* size) {
  if (value != nullptr) std::memcpy(value, &answer, sizeof answer);
  if (size != nullptr) *size = sizeof answer;
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are OpenCL's
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (CurrentFault() != "platform") return REAL(clGetPlatformIDs)(room, platforms, count);
  if (platforms != nullptr) *platforms++ = BrokenPlatform();
  const cl_int status = REAL(clGetPlatformIDs)(room > 0 ? room - 1 : 0, platforms, count);
  if (count != nullptr) ++*count;
  return status;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* value, size_t* size) {
  if (platform == BrokenPlatform()) return Reply("Broken", value, size);
  return REAL(clGetPlatformInfo)(platform, name, room, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* ids, cl_uint* count) {
  return platform == BrokenPlatform() ? CL_OUT_OF_RESOURCES : REAL(clGetDeviceIDs)(platform, type, room, ids, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  if (CurrentFault() == "gpu") {
    if (name == CL_DEVICE_TYPE) return Reply(cl_device_type{CL_DEVICE_TYPE_GPU}, value, size);
    if (name == CL_DEVICE_EXTENSIONS) return Reply("cl_nv_device_attribute_query", value, size);
    if (name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) return Reply(cl_uint{9}, value, size);
    if (name == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) return Reply(cl_uint{0}, value, size);
  }
  if (CurrentFault() == "small-buffers" && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) {
    return Reply(cl_ulong{8} << 20U, value, size);
  }
  return REAL(clGetDeviceInfo)(device, name, room, value, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  size_t length = 0;
  clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &length);
  static const std::string kFirst = std::to_string(length) + options;
  if (CurrentFault() == "first-program" && std::to_string(length) + options == kFirst) return CL_BUILD_PROGRAM_FAILURE;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint wait_count, const cl_event* wait_list,
                              cl_event* event) {
  const std::string fault = CurrentFault();
  if (fault == "error-once") std::ofstream(std::getenv("GLYPHD_FAULT_FILE")).close();
  if (fault.starts_with("error")) return CL_OUT_OF_RESOURCES;
  if (fault == "host-memory") return CL_OUT_OF_HOST_MEMORY;
  if (fault == "device-memory") return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (fault == "mismatch") return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  if (fault == "hang") HoldQueue(queue);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, wait_count, wait_list, event);
}
// NOLINTEND(readability-identifier-naming)
