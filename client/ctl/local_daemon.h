// The private glyphd behind --local.
#pragma once

#include <sys/types.h>

#include <string>

#include "ocr/base/temporary.h"

namespace glyphd::ctl {

// Make it on the main thread, before any other thread: the system kills the daemon when the thread that started it
// ends, however that happens.
class LocalDaemon {
 public:
  // Returns once the daemon answers. Throws Error with what it logged if it exits instead. `data_dir` may be empty.
  explicit LocalDaemon(const std::string& data_dir);
  ~LocalDaemon();

  [[nodiscard]] const std::string& Address() const { return socket_.Path(); }

 private:
  bool HasExited();

  TemporaryPath folder_;  // Only this user may enter it
  TemporaryPath socket_;
  TemporaryPath log_;
  pid_t process_ = -1;
};

}  // namespace glyphd::ctl
