// Who has used the device in the last few seconds, and whether that has slowed anybody. No I/O and no clock.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "server/observe/usage.h"

namespace glyphd {

struct Load {
  // The host can score beside the device, so a second may hold more than a second's work.
  [[nodiscard]] double Share(double scoring_seconds) const { return scoring_seconds / std::max(seconds, busy_seconds); }

  double seconds = 0;
  double busy_seconds = 0;
  std::vector<UsageRow> clients;      // By process, the busiest first. Of many, only those and the one `reason` names
  std::vector<UsageRow> libraries;    // The busiest first, each summed over all its clients
  std::string_view state;             // "slow", "busy", or empty
  std::string reason;                 // For people: a line on who is slowed, and one on who has the device
  std::optional<std::size_t> slowed;  // A place in `clients`
};

class LoadMeter {
 public:
  static constexpr std::size_t kSteps = 5;
  static constexpr std::size_t kMostClients = 8;

  // Adds a step, and describes the last kSteps. A median, or a wait for a turn, above `slow_seconds` is slow.
  Load Add(std::vector<UsageRow> step, double seconds, double slow_seconds);

 private:
  using Key = std::pair<std::uint64_t, std::string>;
  struct Usual {
    double median;
    double records;  // In a question
  };

  void RecallUsual(std::vector<UsageRow>& rows);

  std::deque<std::pair<double, std::vector<UsageRow>>> steps_;
  std::map<Key, Usual> usual_;
};

}  // namespace glyphd
