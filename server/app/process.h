// The daemon's dealings with the operating system.
#pragma once

#include <chrono>
#include <string_view>

namespace glyphd {

// Call it before any thread starts. It sets up the log, the allocator and the limit on descriptors, and holds back
// SIGTERM, SIGINT and SIGHUP for WaitForSignal.
void PrepareProcess();

// The signal that came, or 0.
int WaitForSignal(std::chrono::milliseconds patience);

// Sends a state such as "READY=1" to the service manager, if there is one.
void NotifyServiceManager(std::string_view state);

// Ends the process with status 0 at that time, whatever it is then waiting for.
void ExitAt(std::chrono::steady_clock::time_point deadline);

}  // namespace glyphd
