// Finding the device, past what PoCL does unasked.
#pragma once

#include <string>

#include "engine/opencl/opencl.h"

namespace glyphd {

// To be called before the first OpenCL call, and before other threads start. It keeps PoCL from installing a SIGFPE
// handler, pins its threads, and warns of a cache folder that PoCL cannot use. What the user has set stays.
void PreparePoclEnvironment();

// The first device with `name` in its name; for an empty one, the first GPU or else the first device.
// Throws Error (kDevice) that lists the devices, or names the package to install.
DeviceInfo ChooseDevice(const std::string& name);

}  // namespace glyphd
