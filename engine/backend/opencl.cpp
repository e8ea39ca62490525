#include "engine/backend/opencl.h"

#include "glyphd/error.h"

namespace glyphd {

std::vector<DeviceInfo> ListDevices() { return {}; }

std::unique_ptr<Backend> MakeOpenClBackend(const OpenClOptions& /*options*/) {
  throw Error(ErrorKind::kDevice, "no OpenCL device");
}

}  // namespace glyphd
