// Decides how much work goes in one launch. It has no threads, no I/O and no clock.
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
  using Duration = std::chrono::duration<double, std::nano>;

  // A kind of work. The time that one kind takes says nothing of another's.
  struct Load {
    const void* library = nullptr;
    std::uint32_t question = 0;
    std::uint64_t pairs_each = 1;  // Of one request, at worst
    std::uint32_t mean_bound = 0;
  };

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

  std::map<Key, Cost> costs_;
};

}  // namespace glyphd
