// What every call from Python goes through: the GIL, Ctrl-C, fork, the interpreter's exit, and arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "glyphd/matcher.h"

namespace glyphd::python {

namespace nb = nanobind;

using Pixels = nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Bytes = nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>>;

// Lets other Python threads run while it lives. Throws SystemExit on a thread that the interpreter's exit has
// overtaken.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  PyThreadState* thread_;
};

// Call it often while Unlocked, on any thread. Throws KeyboardInterrupt, or whatever else a signal's handler raises.
void CheckInterrupts();
// Ends the calls of other threads. They would crash the process if they outlived the interpreter, or OpenCL.
void EndCalls();
// For the child of a fork, which has none of the other threads.
void NoteFork();

// A Matcher that Python can close while other threads use it. The last of them then frees it. Members need the GIL.
class Handle {
 public:
  explicit Handle(MatcherOptions options);
  ~Handle() { Close(); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  void Close() noexcept;
  // Throws as With does.
  void Check() const { (void)Open(); }
  // Matcher::Pin. It is for questions only.
  [[nodiscard]] std::unique_ptr<Handle> Pin() const;

  // Gives `call` the matcher, without the GIL. Throws once closed, and in a child that was forked after it was made.
  auto With(const auto& call) const {
    std::shared_ptr<Matcher> matcher = Open();
    const Unlocked unlocked;
    const std::shared_ptr<Matcher> freed_without_the_gil = std::move(matcher);
    return call(*freed_without_the_gil);
  }

 private:
  explicit Handle(std::shared_ptr<Matcher> matcher);
  [[nodiscard]] std::shared_ptr<Matcher> Open() const;

  std::shared_ptr<Matcher> matcher_;
  unsigned forks_;  // That had led to the process which made it
};

// Hands the values to NumPy without copying them.
template <typename Value>
Bytes ToArray(std::vector<Value> values) {
  values.reserve(1);  // NumPy wants an address even for nothing
  auto* owned = new std::vector<Value>(std::move(values));
  const nb::capsule owner(owned, [](void* each) noexcept { delete static_cast<std::vector<Value>*>(each); });
  return Bytes(owned->data(), {owned->size() * sizeof(Value)}, owner);
}

// For text that may hold a path, which need not be UTF-8.
nb::str ToText(std::string_view text);
GlyphImage ImageOf(const Pixels& pixels);

void BindMatcher(nb::module_& module);
void BindImages(nb::module_& module);
void BindReader(nb::module_& module);

}  // namespace glyphd::python
