// A temporary file or folder that goes when its owner does, or when a signal ends the program.
#pragma once

#include <atomic>
#include <string>

namespace glyphd::ctl {

// For the main thread. A folder must be empty by then: make its ScratchPath before those of the files in it.
class ScratchPath {
 public:
  explicit ScratchPath(std::string path);
  ~ScratchPath();
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;

  [[nodiscard]] const std::string& Path() const { return path_; }

 private:
  static void OnSignal(int number);

  const std::string path_;
  std::atomic<ScratchPath*> older_;
};

}  // namespace glyphd::ctl
