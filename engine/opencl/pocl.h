// Working round what PoCL does unasked.
#pragma once

#include <string>

namespace glyphd {

// To be called before the first OpenCL call, and before other threads start. It keeps PoCL from installing a SIGFPE
// handler, pins its threads, and warns of a cache folder that PoCL cannot use. What the user has set stays.
void PreparePoclEnvironment();

// Why PoCL must not build a kernel now; empty if it may. It would end the process rather than report these faults.
std::string PoclBuildFault();

}  // namespace glyphd
