#include "engine/batching/device_guard.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "engine/scoring/samples.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr std::chrono::milliseconds kFirstRest{250};
constexpr std::chrono::milliseconds kLongestRest{60000};

}  // namespace

DeviceGuard::DeviceGuard(std::unique_ptr<Backend> device, Backend& host, const DeviceOptions& options)
    : options_(options),
      host_(host),
      device_(std::move(device)),
      sampler_(options.check_share),
      status_{.backend = std::string(device_ ? device_->Name() : host.Name()), .device = options.name} {
  if (device_) thread_ = std::thread([this] { Keep(); });
}

DeviceGuard::~DeviceGuard() {
  if (!device_) return;
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
  // OpenCL cannot cancel a launch, and would wait for it before it lets go of the queue.
  [[maybe_unused]] static Backend* volatile abandoned = nullptr;  // Tells a leak checker that this is meant
  if (status_.hung) abandoned = device_.release();
}

DeviceStatus DeviceGuard::Status() const {
  const Lock lock(mutex_);
  DeviceStatus status = status_;
  status.mismatches += host_.Mismatches();
  status.building = !status.set_aside && !expected_.empty();
  return status;
}

bool DeviceGuard::Trusted() const {
  const Lock lock(mutex_);
  return device_ && !status_.set_aside;
}

std::string DeviceGuard::Variant(const Model& model) const { return (Trusted() ? *device_ : host_).Variant(model); }

void DeviceGuard::Expect(const Model& model) {
  if (!device_ || std::chrono::nanoseconds(missed_) < options_.build_after || device_->Ready(model)) return;
  const Lock lock(mutex_);
  if (std::ranges::find(expected_, model.tables) == expected_.end()) expected_.push_back(model.tables);
  changed_.notify_one();
}

bool DeviceGuard::Takes(const Model& model, const Segment& segment) {
  if (!Trusted() || segment.attachments.Find(too_large_)) return false;
  if (options_.always_launch) return true;
  if (!device_->Ready(model)) {
    Expect(model);
    return false;
  }
  const Lock lock(mutex_);
  return options_.gpu || builds_ == 0;  // PoCL holds up every launch while it generates a kernel's code
}

void DeviceGuard::Prepare(const Model& model, const Segment& segment) {
  if (!Trusted() || segment.attachments.Find(too_large_)) throw Error(ErrorKind::kDevice, "the host scores this");
  const int builds = device_->Ready(model) ? 0 : 1;
  const auto count = [this](int more) {
    const Lock lock(mutex_);
    builds_ += more;
  };
  count(builds);
  try {
    device_->Prepare(model, segment);
  } catch (const Error& error) {
    count(-builds);
    Failed(error, &DeviceStatus::errors, model, segment);
  } catch (...) {
    count(-builds);
    throw;
  }
  if (builds == 0) return;
  count(-builds);
  const std::string variant = device_->Variant(model);
  const Lock lock(mutex_);
  if (logged_.insert(variant).second) spdlog::info("kernel {} is built and checked on {}", variant, options_.name);
}

void DeviceGuard::Launch(const Scan& scan, const Ranking* ranking, const auto& score, const auto& agrees) {
  const auto start = Clock::now();
  try {
    score();
  } catch (const Error& error) {
    if (error.Kind() == ErrorKind::kLimit && scan.requests.size() > 1) throw;
    const bool overdue = Clock::now() - start >= options_.launch_timeout;
    Failed(error, overdue ? &DeviceStatus::hangs : &DeviceStatus::errors, scan.model, scan.segment);
  }
  const bool passes = sampler_.Passes(scan, Clock::now() - start, [&](const Sample& sample) {
    if (agrees(sample)) return true;
    host_.Recheck(sample.scan, ranking);
    return false;
  });
  if (passes) return;
  Failed({ErrorKind::kDevice, "an answer differs from the serial loop's"}, &DeviceStatus::mismatches, scan.model,
         scan.segment);
}

void DeviceGuard::Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) {
  Launch(
      scan, &ranking, [&] { device_->Best(scan, ranking, results, work); },
      [&](const Sample& sample) { return sample.Agrees(ranking, results); });
}

bool DeviceGuard::Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) {
  const std::size_t before = matches.size();
  bool whole = false;
  Launch(
      scan, nullptr, [&] { whole = device_->Below(scan, max_matches, matches, work); },
      [&](const Sample& sample) { return !whole || sample.Agrees(std::span(matches).subspan(before)); });
  return whole;
}

void DeviceGuard::Failed(const Error& error, Fault fault, const Model& model, const Segment& segment) {
  const Lock lock(mutex_);
  if (error.Kind() != ErrorKind::kLimit) {
    ++(status_.*fault);
    status_.hung |= fault == &DeviceStatus::hangs;
    status_.set_aside = true;
    suspect_ = model.tables;
    // A device that keeps failing rests longer each time.
    const auto now = Clock::now();
    rest_ = now > next_test_ + kLongestRest ? kFirstRest : std::min(2 * rest_, kLongestRest);
    next_test_ = now + rest_;
    changed_.notify_one();
    spdlog::error("{} is set aside, and the host scores until it passes its self-test: {}", options_.name,
                  error.what());
  } else if (!segment.attachments.Find(too_large_)) {
    segment.attachments.Get(too_large_, [] { return true; });
    spdlog::warn("the host scores {} entries that do not fit {}: {}", segment.Size(), options_.name, error.what());
  }
  throw Error(ErrorKind::kDevice, error.what());
}

void DeviceGuard::Keep() {
  // The host is scoring meanwhile, on the same cores and as fast, so this thread gives way to it.
  if (!options_.gpu && !options_.always_launch) std::ignore = nice(10);
  for (bool built = false;;) {
    Model model;
    {
      const Lock lock(mutex_);
      if (built) expected_.pop_front();
      while (!stopping_ && (status_.set_aside ? Clock::now() < next_test_ : expected_.empty())) {
        mutex_.Wait(changed_, status_.set_aside ? next_test_ : Clock::time_point::max());
      }
      if (stopping_) return;
      built = !status_.set_aside;
      model.tables = built ? expected_.front() : suspect_;
    }
    try {
      built ? Prepare(model, *SegmentOf(GlyphLikeRecords(300, 1), model.tables)) : Retest(model);
    } catch (const std::exception& failure) {
      spdlog::debug("no kernel was built: {}", failure.what());  // The next question under this model asks again
    }
  }
}

void DeviceGuard::Retest(const Model& model) {
  const auto rest = [this](std::string_view cause) {
    const Lock lock(mutex_);
    rest_ = std::min(2 * rest_, kLongestRest);
    next_test_ = Clock::now() + rest_;
    spdlog::warn("{} failed its self-test ({}); the next is in {} ms", options_.name, cause, rest_.count());
  };
  try {
    if (!PassesSelfTest(*device_, model)) return rest("wrong answers");
  } catch (const std::exception& failure) {
    return rest(failure.what());
  }
  const Lock lock(mutex_);
  status_.hung = status_.set_aside = false;
  spdlog::info("{} passed its self-test and scores again", options_.name);
}

}  // namespace glyphd
