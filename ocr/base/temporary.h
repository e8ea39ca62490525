// A temporary file or folder, which goes when its owner does.
#pragma once

#include <atomic>
#include <string>

namespace glyphd {

// A folder must be empty by then: make its TemporaryPath before those of the files in it.
class TemporaryPath {
 public:
  explicit TemporaryPath(std::string path);
  ~TemporaryPath();
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;

  [[nodiscard]] const std::string& Path() const { return path_; }

  // From now on they also go when a signal ends the program. That is for a program to ask, not for a library.
  static void RemoveOnSignals();

 private:
  static void OnSignal(int number);

  const std::string path_;
  std::atomic<TemporaryPath*> older_;
};

}  // namespace glyphd
