#include "client/python-engine/native/calls.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <stdexcept>
#include <thread>

namespace glyphd::python {
namespace {

std::atomic<bool> exiting = false;
std::atomic<int> unlocked_threads = 0;
unsigned forks = 0;           // Between the import and this process
bool made_a_matcher = false;  // In this process, or before it was forked
bool opencl_is_lost = false;  // Its driver's threads stayed in a parent

bool IsMainThread() { return gettid() == getpid(); }

PyThreadState* ReleaseGil() {
  ++unlocked_threads;
  return PyEval_SaveThread();
}

void RetakeGil(PyThreadState* thread) {
  PyEval_RestoreThread(thread);
  --unlocked_threads;
}

// Python ends a thread in silence for SystemExit.
void LeaveIfExiting() {
  if (!exiting || IsMainThread()) return;
  const nb::gil_scoped_acquire gil;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

}  // namespace

Unlocked::Unlocked() : thread_((LeaveIfExiting(), ReleaseGil())) {}
Unlocked::~Unlocked() { RetakeGil(thread_); }

void CheckInterrupts() {
  LeaveIfExiting();
  if (!IsMainThread()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void EndCalls() {
  exiting = true;
  const nb::gil_scoped_release released;
  while (unlocked_threads > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void NoteFork() {
  unlocked_threads = 0;
  ++forks;
  opencl_is_lost = made_a_matcher;
}

Handle::Handle(MatcherOptions options) : forks_(forks) {
  if (opencl_is_lost && options.backend == "opencl") {
    throw std::runtime_error(
        "OpenCL cannot be used in a process that was forked after a Matcher was made: use another backend, or "
        "multiprocessing.get_context('spawn')");
  }
  if (opencl_is_lost && options.backend == "auto") options.backend = "host";
  made_a_matcher = true;
  const Unlocked unlocked;
  matcher_ = std::make_shared<Matcher>(options);
}

Handle::Handle(std::shared_ptr<Matcher> matcher) : matcher_(std::move(matcher)), forks_(forks) {}

std::unique_ptr<Handle> Handle::Pin() const {
  return std::unique_ptr<Handle>(new Handle(std::const_pointer_cast<Matcher>(Open()->Pin())));
}

void Handle::Close() noexcept {
  std::shared_ptr<Matcher> matcher = std::move(matcher_);
  if (!matcher) return;
  if (forks_ != forks) {
    // Freeing it would wait for threads that this process does not have.
    [[maybe_unused]] const auto* abandoned = new (std::nothrow) std::shared_ptr<Matcher>(std::move(matcher));
  } else if (!exiting) {
    PyThreadState* thread = ReleaseGil();  // It waits for a kernel that is being built
    matcher.reset();
    RetakeGil(thread);
  }
}

std::shared_ptr<Matcher> Handle::Open() const {
  LeaveIfExiting();
  if (forks_ != forks) {
    throw std::runtime_error(
        "this Matcher was made before the process was forked, and its threads stayed in the parent: pass it to the "
        "child as a pickled argument, make a new one, or use multiprocessing.get_context('spawn')");
  }
  if (!matcher_) throw nb::value_error("this Matcher is closed");
  return matcher_;
}

nb::str ToText(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

GlyphImage ImageOf(const Pixels& pixels) {
  const auto side = [&](std::size_t axis) {
    return static_cast<int>(std::min<std::size_t>(pixels.shape(axis), INT_MAX));
  };
  return {{pixels.data(), pixels.size()}, side(1), side(0)};
}

}  // namespace glyphd::python
