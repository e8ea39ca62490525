#include "engine/opencl/device.h"

#include <dlfcn.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/opencl/pocl.h"

namespace glyphd {
namespace {

Device Inspect(const cl::Device& handle, const std::string& platform) {
  const cl_device_type type = handle.getInfo<CL_DEVICE_TYPE>();
  Device device{.handle = handle,
                .info = {.name = handle.getInfo<CL_DEVICE_NAME>(),
                         .platform = platform,
                         .driver = handle.getInfo<CL_DRIVER_VERSION>(),
                         .gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
                         .compute_units = handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                         .memory_bytes = handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()},
                .largest_buffer = handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                .pocl = platform == "Portable Computing Language"};
  device.own_processor = device.pocl && (type & CL_DEVICE_TYPE_CPU) != 0 &&
                         (device.info.name.starts_with("pthread") || device.info.name.starts_with("cpu"));
  // PoCL's CUDA driver answers these two queries as well, so the platform decides.
  if (platform == "NVIDIA CUDA") {
    device.ptx_capability = 10 * handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                            handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
  }
  return device;
}

std::vector<Device> SearchPlatforms() {
  if (FindOpenClFunction("clGetPlatformIDs") == nullptr) return {};
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};  // That is how the loader says that no driver is installed
  }
  std::vector<Device> devices;
  for (const cl::Platform& platform : platforms) {
    std::string name = "without a name";
    try {
      name = platform.getInfo<CL_PLATFORM_NAME>();
      std::vector<cl::Device> handles;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
      for (const cl::Device& handle : handles) devices.push_back(Inspect(handle, name));
    } catch (const cl::Error& error) {
      spdlog::warn("the OpenCL platform {} is skipped: {}", name, Describe(error));
    }
  }
  std::ranges::stable_partition(devices, [](const Device& device) { return device.info.gpu; });
  return devices;
}

// GPUs first. The list is never destroyed, since a driver may be gone by the time that statics are.
const std::vector<Device>& AllDevices() {
  static const auto* const kDevices = new std::vector(SearchPlatforms());
  return *kDevices;
}

}  // namespace

void* FindOpenClFunction(const char* name) {
  // Not from its handle, so that a tracer or a test can stand in for a function as it would for a linked one.
  static const bool kLoaded = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL) != nullptr;
  return kLoaded ? dlsym(RTLD_DEFAULT, name) : nullptr;
}

std::string Describe(const cl::Error& error) {
  return fmt::format("{} failed with OpenCL error {}", error.what(), error.err());
}

std::vector<DeviceInfo> ListDevices() {
  std::vector<DeviceInfo> devices;
  for (const Device& device : AllDevices()) devices.push_back(device.info);
  return devices;
}

DeviceInfo ChooseDevice(const std::string& name) { return Device::Find(name).info; }

Device Device::Find(const std::string& name) {
  if (AllDevices().empty()) {
    throw Error(ErrorKind::kDevice, "no OpenCL device: install the package pocl-opencl-icd, or your GPU's driver");
  }
  std::vector<std::string> names;
  for (const Device& device : AllDevices()) {
    if (device.info.name.find(name) != std::string::npos) return device;
    names.push_back(device.info.name);
  }
  throw Error(ErrorKind::kDevice,
              fmt::format("no OpenCL device has '{}' in its name; the devices are: {}", name, fmt::join(names, ", ")));
}

Device Device::Open(const std::string& name) {
  Device device = Find(name);
  device.context = cl::Context(device.handle);
  return device;
}

cl::Program Device::Build(const std::string& source, const std::string& options) const {
  if (const std::string fault = pocl ? PoclBuildFault() : ""; !fault.empty()) throw Error(ErrorKind::kDevice, fault);
  cl::Program program(context, source);
  try {
    program.build(handle, ("-cl-std=CL1.2 -w " + options).c_str());
    // PoCL then generates the code here, rather than on one of the threads that run launches.
    if (own_processor) std::ignore = program.getInfo<CL_PROGRAM_BINARY_SIZES>();
  } catch (const cl::BuildError& error) {
    if (error.err() == CL_OUT_OF_HOST_MEMORY) throw;
    throw Error(ErrorKind::kDevice, Describe(error) + ": " + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle));
  }
  return program;
}

cl::Buffer Device::Allocate(std::size_t bytes, cl_mem_flags flags, void* host_memory) const {
  if (bytes > largest_buffer) {
    throw Error(ErrorKind::kLimit, fmt::format("a buffer of {} bytes is needed, and {} allows at most {}", bytes,
                                               info.name, largest_buffer));
  }
  // PoCL would otherwise wait for the first launch to take the memory, and abort if there were none.
  if (own_processor && host_memory == nullptr) flags |= CL_MEM_ALLOC_HOST_PTR;
  return {context, flags, std::max<std::size_t>(bytes, 1), host_memory};
}

cl::Buffer Device::Share(std::shared_ptr<void> memory, std::size_t bytes, cl_mem_flags flags) const {
  cl::Buffer buffer = Allocate(bytes, flags | CL_MEM_USE_HOST_PTR, memory.get());
  auto owner = std::make_unique<std::shared_ptr<void>>(std::move(memory));
  buffer.setDestructorCallback(
      [](cl_mem /*buffer*/, void* owned) { delete static_cast<std::shared_ptr<void>*>(owned); }, owner.get());
  std::ignore = owner.release();
  return buffer;
}

cl::Buffer Device::Upload(const void* data, std::size_t bytes) const {
  if (bytes == 0) return Allocate(0, CL_MEM_READ_ONLY);
  return Allocate(bytes, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, const_cast<void*>(data));
}

}  // namespace glyphd
