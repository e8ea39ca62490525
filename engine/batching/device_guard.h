// Distrusts the device: checks a sample of its answers, sets it aside when it fails, and tests it until it passes.
// Its thread also builds kernels, so that no question waits for that.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <set>
#include <thread>

#include "engine/batching/options.h"
#include "engine/model/mutex.h"
#include "engine/scoring/audit.h"
#include "glyphd/error.h"

namespace glyphd {

// Every member is safe from any thread. Where the device fails, Prepare, Best and Below throw Error (kDevice), and from
// then on Takes says no: the caller has the host do that work. Error (kLimit) means that fewer requests may fit.
class DeviceGuard final : public Backend {
 public:
  // `device` may be null. `host` must outlive the guard.
  DeviceGuard(std::unique_ptr<Backend> device, Backend& host, const DeviceOptions& options);
  ~DeviceGuard() override;

  [[nodiscard]] DeviceStatus Status() const;
  // Starts building the kernels for a model, if they are not there and build_after has passed, and returns at once.
  void Expect(const Model& model);
  // The host has spent this long on a batch that would have repaid a launch.
  void Missed(std::chrono::nanoseconds elapsed) { missed_ += elapsed.count(); }
  // Whether the device should get a launch against this segment now. If it lacks the kernels, that starts their build.
  [[nodiscard]] bool Takes(const Model& model, const Segment& segment);

  [[nodiscard]] std::string_view Name() const override { return device_ ? device_->Name() : host_.Name(); }
  [[nodiscard]] std::string Variant(const Model& model) const override;
  [[nodiscard]] bool Ready(const Model& model) const override { return device_ && device_->Ready(model); }
  void Prepare(const Model& model, const Segment& segment) override;
  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override;
  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override;

 private:
  using Clock = std::chrono::steady_clock;
  using Fault = std::uint64_t DeviceStatus::*;

  [[nodiscard]] bool Trusted() const;
  void Launch(const Scan& scan, const Ranking* ranking, const auto& score, const auto& agrees);
  [[noreturn]] void Failed(const Error& error, Fault fault, const Model& model, const Segment& segment);
  void Keep();
  void Retest(const Model& model);

  const DeviceOptions options_;
  Backend& host_;
  std::unique_ptr<Backend> device_;
  Sampler sampler_;
  std::atomic<std::chrono::nanoseconds::rep> missed_ = 0;
  const AttachmentKey<bool> too_large_;  // On the segments that do not fit the device

  mutable Mutex mutex_;
  std::condition_variable changed_;
  DeviceStatus status_ GUARDED_BY(mutex_);
  int builds_ GUARDED_BY(mutex_) = 0;
  std::deque<Tables> expected_ GUARDED_BY(mutex_);
  std::set<std::string> logged_ GUARDED_BY(mutex_);
  Tables suspect_ GUARDED_BY(mutex_);  // The model that the device last failed with
  std::chrono::milliseconds rest_ GUARDED_BY(mutex_){};
  Clock::time_point next_test_ GUARDED_BY(mutex_) = Clock::time_point::min();
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace glyphd
