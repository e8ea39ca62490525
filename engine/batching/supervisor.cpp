#include "engine/batching/supervisor.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "engine/opencl/opencl.h"
#include "engine/opencl/pocl.h"
#include "engine/opencl/tune_winners.h"
#include "engine/scoring/audit.h"
#include "engine/scoring/host.h"
#include "engine/scoring/reference.h"
#include "engine/scoring/samples.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

class DistrustfulSupervisor final : public Supervisor {
 public:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<double, std::nano>;

  // `device` may be null.
  DistrustfulSupervisor(const SupervisorOptions& options, std::unique_ptr<Backend> device, const DeviceInfo& info)
      : launch_always_(options.backend == BackendChoice::kOpenCl),
        gpu_(info.gpu),
        launch_timeout_(options.launch_timeout),
        host_(options.backend == BackendChoice::kReference ? MakeReferenceBackend() : MakeHostBackend()),
        device_(std::move(device)),
        sampler_(options.check_share),
        status_{.backend = std::string(device_ ? device_->Name() : host_->Name()), .device = info.name} {
    keeper_ = std::thread([this] { Keep(); });
  }

  ~DistrustfulSupervisor() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_one();
    keeper_.join();
    // OpenCL cannot cancel a launch, and would wait for it before it lets go of the queue.
    [[maybe_unused]] static Backend* volatile abandoned = nullptr;  // Tells a leak checker that this is meant
    if (status_.hung) abandoned = device_.release();
  }

  [[nodiscard]] std::string_view Name() const override { return device_ ? device_->Name() : host_->Name(); }
  [[nodiscard]] std::string Variant(const Model& model) const override {
    return (Trusted() ? device_ : host_)->Variant(model);
  }
  [[nodiscard]] bool Ready(const Model& model) const override {
    return !launch_always_ || !Trusted() || device_->Ready(model);
  }
  [[nodiscard]] DeviceStatus Status() const override {
    const std::lock_guard lock(mutex_);
    return status_;
  }
  [[nodiscard]] Backend* Host() override { return launch_always_ ? nullptr : host_.get(); }
  [[nodiscard]] std::uint64_t BreakEven() const override { return break_even_; }
  [[nodiscard]] bool OnDevice(const Model& model) const override {
    return Trusted() && (launch_always_ || LaunchesAtOnce(model));
  }
  [[nodiscard]] Nanoseconds PairTime(bool on_device) const override { return on_device ? device_pair_ : host_pair_; }

  void Expect(const Model& model) override {
    if (!device_ || device_->Ready(model)) return;
    const std::lock_guard lock(mutex_);
    if (std::ranges::find(expected_, model.tables) == expected_.end()) expected_.push_back(model.tables);
    changed_.notify_one();
  }

  void Prepare(const Model& model, const Segment& segment) override {
    host_->Prepare(model, segment);
    if (Trusted()) Build(model, segment);
  }

  void Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) override {
    const auto score = [&] { device_->Best(scan, ranking, results, work); };
    const auto same = [&](const Sample& sample) { return SameBest(*host_, scan, sample, ranking, results); };
    if (!Launches(scan, ranking.k, true) || !Audited(scan, score, same)) host_->Best(scan, ranking, results, work);
  }

  bool Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) override {
    const std::size_t before = matches.size();
    bool whole = false;
    const auto score = [&] { whole = device_->Below(scan, max_matches, matches, work); };
    const auto same = [&](const Sample& sample) {
      return !whole || SameBelow(*host_, scan, sample, std::span(matches).subspan(before));
    };
    if (Launches(scan, 1, false) && Audited(scan, score, same)) return whole;
    matches.resize(before);
    return host_->Below(scan, max_matches, matches, work);
  }

 private:
  static constexpr std::chrono::milliseconds kFirstRest{250};
  static constexpr std::chrono::milliseconds kLongestRest{60000};

  [[nodiscard]] bool Trusted() const { return device_ && !set_aside_; }

  // PoCL holds up every launch while it generates a kernel's code.
  [[nodiscard]] bool LaunchesAtOnce(const Model& model) const {
    return (gpu_ || builds_ == 0) && device_->Ready(model);
  }

  bool Launches(const Scan& scan, std::uint32_t k, bool best_only) {
    if (!Trusted()) return false;
    if (launch_always_) return device_->Ready(scan.model) || Build(scan.model, scan.segment);
    Expect(scan.model);
    const auto shortlists = scan.shortlists ? scan.shortlists->ranges : std::span<const Shortlists::Range>();
    return scan.requests.size() * PairsPerRequest(scan.segment.Size(), shortlists, k, best_only) > break_even_ &&
           LaunchesAtOnce(scan.model);
  }

  // Whether the device scored, and the sample that was due agreed with the host.
  bool Audited(const Scan& scan, const auto& score, const auto& same) {
    const auto start = Clock::now();
    try {
      score();
    } catch (const Error& error) {
      if (error.Kind() != ErrorKind::kDevice) throw;
      const bool overdue = Clock::now() - start >= launch_timeout_;
      SetAside(overdue ? &DeviceStatus::hangs : &DeviceStatus::errors, scan.model, error.what());
      return false;
    }
    const auto scored = Clock::now();
    const Sample sample = sampler_.Draw(scan.requests.size(), scored - start);
    if (sample.count == 0) return true;
    const bool agreed = same(sample);
    sampler_.Charge(sample, Clock::now() - scored);
    if (!agreed) SetAside(&DeviceStatus::mismatches, scan.model, "an answer differs from the host's");
    return agreed;
  }

  bool Build(const Model& model, const Segment& segment) {
    try {
      const bool compiles = !device_->Ready(model);
      builds_ += compiles ? 1 : 0;
      const auto end_build = [](std::atomic<int>* builds) { --*builds; };
      const std::unique_ptr<std::atomic<int>, decltype(end_build)> build(compiles ? &builds_ : nullptr);
      device_->Prepare(model, segment);
    } catch (const Error& error) {
      SetAside(&DeviceStatus::errors, model, error.what());
      return false;
    }
    const std::string variant = device_->Variant(model);
    const std::lock_guard lock(mutex_);
    if (logged_.insert(variant).second) spdlog::info("kernel {} is built and checked on {}", variant, status_.device);
    return true;
  }

  void SetAside(std::uint64_t DeviceStatus::* fault, const Model& model, std::string_view cause) {
    const std::lock_guard lock(mutex_);
    spdlog::error("{} is set aside, and the host scores until it passes its self-test: {}", status_.device, cause);
    ++(status_.*fault);
    status_.hung = status_.hung || fault == &DeviceStatus::hangs;
    status_.set_aside = set_aside_ = true;
    suspect_ = model.tables;
    // A device that keeps failing rests longer each time.
    const auto now = Clock::now();
    rest_ = now > next_test_ + kLongestRest ? kFirstRest : std::min(2 * rest_, kLongestRest);
    next_test_ = now + rest_;
    changed_.notify_one();
  }

  // The background thread: it measures, builds kernels, and tests a device that is set aside.
  void Keep() {
    Measure();
    std::unique_lock lock(mutex_);
    status_.started = true;
    while (!stopping_) {
      if (set_aside_ && Clock::now() >= next_test_) {
        Retest(lock);
      } else if (!set_aside_ && !expected_.empty()) {
        const Model model{.tables = expected_.front()};
        lock.unlock();
        Build(model, *SegmentOf(GlyphLikeRecords(300, 1), model.tables));
        lock.lock();
        expected_.pop_front();
      } else {
        changed_.wait_until(lock, set_aside_ ? next_test_ : Clock::time_point::max());
      }
    }
  }

  void Retest(std::unique_lock<std::mutex>& lock) {
    const Model model{.tables = suspect_};
    lock.unlock();
    std::string failure;
    try {
      if (!PassesSelfTest(*device_, *host_, model)) failure = "wrong answers";
    } catch (const Error& error) {
      failure = error.what();
    }
    lock.lock();
    if (failure.empty()) {
      status_.hung = status_.set_aside = set_aside_ = false;
      spdlog::info("{} passed its self-test and scores again", status_.device);
      return;
    }
    rest_ = std::min(2 * rest_, kLongestRest);
    next_test_ = Clock::now() + rest_;
    spdlog::warn("{} failed its self-test ({}); the next is in {} ms", status_.device, failure, rest_.count());
  }

  // The best of a few runs, as a busy machine only ever adds time.
  static Nanoseconds TimeOfScan(Backend& backend, const Scan& scan, int runs) {
    std::vector<Result> results(scan.requests.size());
    Nanoseconds best = Nanoseconds::max();
    for (Work work; runs > 0; --runs) {
      const auto start = Clock::now();
      backend.Best(scan, {}, results, work);
      best = std::min<Nanoseconds>(best, Clock::now() - start);
    }
    return best;
  }

  void Measure() {
    constexpr std::size_t kCandidates = 1024;
    constexpr std::size_t kFew = 16;
    constexpr std::size_t kMany = 4096;
    // The break-even is also how long a connection's thread may score: never less than handing over would take.
    constexpr Nanoseconds kHandOver = std::chrono::microseconds(40);
    constexpr Nanoseconds kLongestOnTheSpot = std::chrono::microseconds(200);

    const auto model = Model::Default();
    const auto segment = SegmentOf(GlyphLikeRecords(kCandidates, 1), model->tables);
    const std::vector<Record> requests = GlyphLikeRecords(device_ ? kMany : kFew, 2);
    const auto scan_of = [&](std::size_t count) { return Scan{*model, *segment, std::span(requests).first(count)}; };
    const std::uint64_t pairs_each = PairsPerRequest(kCandidates, {}, 1, true);
    const Nanoseconds host_pair = TimeOfScan(*host_, scan_of(kFew), 3) / (kFew * pairs_each);
    host_pair_ = host_pair;

    Nanoseconds launch = kHandOver;
    if (device_ && Build(*model, *segment)) {
      try {
        launch = TimeOfScan(*device_, scan_of(1), 8);
        device_pair_ = std::max(TimeOfScan(*device_, scan_of(kMany), 3) - launch, launch) / (kMany * pairs_each);
      } catch (const Error& error) {
        SetAside(&DeviceStatus::errors, *model, error.what());
      }
    }
    const auto pairs = static_cast<std::uint64_t>(std::clamp(launch, kHandOver, kLongestOnTheSpot) / host_pair);
    break_even_ = pairs;
    if (Trusted() && !launch_always_) {
      spdlog::info("a launch takes {:.0f} us, so the host scores batches of up to {} requests x candidates",
                   launch.count() / 1000, pairs);
    }
  }

  const bool launch_always_;
  const bool gpu_;
  const std::chrono::milliseconds launch_timeout_;
  const std::unique_ptr<Backend> host_;
  std::unique_ptr<Backend> device_;
  Sampler sampler_;
  std::atomic<int> builds_ = 0;  // Under way

  // Guesses, until Measure has run.
  std::atomic<std::uint64_t> break_even_ = 8192;
  std::atomic<Nanoseconds> host_pair_{Nanoseconds(5)};
  std::atomic<Nanoseconds> device_pair_{Nanoseconds(0.2)};

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  DeviceStatus status_;
  std::atomic<bool> set_aside_ = false;  // Also read without the lock
  Tables suspect_;                       // The model that the device last failed with
  std::chrono::milliseconds rest_ = kFirstRest;
  Clock::time_point next_test_ = Clock::time_point::min();
  std::deque<Tables> expected_;
  std::set<std::string> logged_;
  bool stopping_ = false;
  std::thread keeper_;
};

std::unique_ptr<Backend> OpenTunedDevice(const SupervisorOptions& options, const DeviceInfo& device) {
  OpenClOptions opencl{.device = device.name, .launch_timeout = options.launch_timeout};
  try {
    opencl.tunings = LoadWinners(options.tuning_file, device);
  } catch (const Error& error) {
    spdlog::warn("kernels are not tuned: {}", error.what());
  }
  auto backend = MakeOpenClBackend(opencl);
  spdlog::info("OpenCL device: {} ({}, driver {}), {}", device.name, device.platform, device.driver,
               opencl.tunings.empty() ? "default settings" : "tuned by " + options.tuning_file.string());
  return backend;
}

}  // namespace

std::uint64_t PairsPerRequest(std::size_t candidates, std::span<const Shortlists::Range> shortlists, std::uint32_t k,
                              bool best_only) {
  constexpr std::uint64_t kPerResult = 64;
  constexpr std::uint64_t kPerListedId = 8;  // Looked up and scored one at a time
  constexpr std::uint64_t kPerUnsieved = 4;
  std::uint64_t listed = 0;
  for (const Shortlists::Range range : shortlists) listed += range.count;
  if (!shortlists.empty()) return kPerResult * k + kPerListedId * listed / shortlists.size();
  return kPerResult * k + candidates * (best_only ? 1 : kPerUnsieved);
}

std::unique_ptr<Supervisor> Supervisor::Start(const SupervisorOptions& options) {
  if (std::isnan(options.check_share) || options.check_share < 0 || options.check_share > 1) {
    throw Error(ErrorKind::kInvalid, "check_share must be from 0 to 1");
  }
  if (options.launch_timeout.count() <= 0) throw Error(ErrorKind::kInvalid, "launch_timeout must be above 0");

  if (options.backend == BackendChoice::kAuto || options.backend == BackendChoice::kOpenCl) {
    PreparePoclEnvironment();
    try {
      const DeviceInfo device = ChooseDevice(options.device);
      return std::make_unique<DistrustfulSupervisor>(options, OpenTunedDevice(options, device), device);
    } catch (const Error& error) {
      if (options.backend == BackendChoice::kOpenCl || !options.device.empty()) throw;
      spdlog::warn("scoring on the host, which is much slower for large jobs: {}", error.what());
    }
  }
  return std::make_unique<DistrustfulSupervisor>(options, nullptr, DeviceInfo{});
}

}  // namespace glyphd
