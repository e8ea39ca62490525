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
pid_t engine_process = 0;  // That made the first Matcher

bool IsMainThread() { return gettid() == getpid(); }
bool Forked() { return engine_process != 0 && engine_process != getpid(); }

void RefuseAfterFork() {
  if (!Forked()) return;
  throw std::runtime_error(
      "glyphd.Matcher cannot be used in a process that was forked after one was made, because the engine's threads "
      "stay in the parent. Use threads, or multiprocessing.get_context('spawn'), or fork before making any Matcher");
}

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

void ForgetCalls() { unlocked_threads = 0; }

Handle::Handle(const MatcherOptions& options) {
  RefuseAfterFork();
  engine_process = getpid();
  const Unlocked unlocked;
  matcher_ = std::make_shared<Matcher>(options);
}

void Handle::Close() noexcept {
  std::shared_ptr<Matcher> matcher = std::move(matcher_);
  if (!matcher) return;
  if (Forked()) {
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
  RefuseAfterFork();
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
