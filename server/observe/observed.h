// The parts of the daemon that its HTTP pages describe.
#pragma once

#include <functional>
#include <string>

#include "engine/engine.h"
#include "server/observe/telemetry.h"

namespace glyphd {

// All of them outlive the HTTP server, and are used from its thread.
struct Observed {
  Telemetry& telemetry;
  const Engine& engine;
  std::function<bool()> accepting;  // False until the daemon listens, and again once it drains or shuts down
  std::string version;
  bool wants_device = false;  // By its settings
};

}  // namespace glyphd
