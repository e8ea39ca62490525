// Decides where work is scored, and how much of it goes in one launch. It has no threads, no I/O and no clock.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <tuple>

namespace glyphd {

enum class Place { kHost, kDevice };

class Router {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::duration<double, std::nano>;

  // Up to this much work, the host is done before a launch or another thread would be.
  static constexpr std::uint64_t kSmallPairs = 1U << 14U;

  // A kind of work. The time that one kind takes says nothing of another's.
  struct Load {
    const void* library = nullptr;
    std::uint32_t question = 0;
    std::uint64_t pairs_each = 1;  // Of one request, at worst
    std::uint32_t mean_bound = 0;
  };

  // With `always_launch`, the host scores only what the device cannot.
  explicit Router(bool always_launch) : always_launch_(always_launch) {}

  // Whether a job is so small that it should not wait for a launch that is running.
  [[nodiscard]] bool IsLone(std::size_t requests, std::uint64_t pairs) const;
  [[nodiscard]] bool MayOvertake() const { return !always_launch_; }
  // Whether the thread that brings a job should score it, on the host. `saturated`: the device has had no rest since a
  // full batch.
  [[nodiscard]] bool OnTheSpot(std::size_t requests, std::uint64_t pairs, bool saturated, Time now) const;
  void ScoredOnTheSpot(std::uint64_t pairs, Time start, Time end);
  // For a batch from the queue.
  [[nodiscard]] Place PlaceFor(std::uint64_t pairs, bool device_ready) const;

  // How many requests make a launch of about `target`; more, where a shorter launch would be mostly fixed cost.
  [[nodiscard]] std::size_t LaunchSize(const Load& load, Place place, Duration target) const;
  // Learns from a launch. `max_launch` is the longest target.
  void Measured(const Load& load, Place place, std::size_t requests, Duration elapsed, Duration max_launch);

 private:
  struct Cost {
    Duration each_pair;
    Duration fixed{};
    double earlier_pairs = 0;  // With earlier_time: a launch to compare one of another size with
    Duration earlier_time{};
    std::array<Duration, 3> latest{};
    std::uint32_t alike = 0;  // How many long launches were too like the earlier one to be compared with it
    bool halve_next = false;
  };
  using Key = std::tuple<const void*, std::uint32_t, int, int, Place>;

  static Key KeyFor(const Load& load, Place place);
  [[nodiscard]] Cost CostOf(const Load& load, Place place) const;

  bool always_launch_;
  Time next_long_turn_ = Time::min();
  std::map<Key, Cost> costs_;
};

}  // namespace glyphd
