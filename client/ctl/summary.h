// What submit says when it has finished.
#pragma once

#include <chrono>
#include <future>
#include <map>
#include <string>

#include "client/ctl/console.h"
#include "client/tables/tally.h"

namespace glyphd::ctl {

// Measures from its construction.
class Summary {
 public:
  // Without a daemon, the batches are not counted.
  explicit Summary(client::Channel* daemon);

  // One that was read, and not cut at its boxes.
  void AddPage(const reader::Page& page);
  void Tell(const Tally& tally, Console& console);

 private:
  void TellOfPages(double seconds, Console& console) const;

  client::Channel* daemon_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::future<std::map<std::string, std::string>> info_before_;
  std::size_t pages_ = 0;
  std::size_t characters_ = 0;
  double confidence_sum_ = 0;
  std::size_t checked_pages_ = 0;
  reader::ErrorCount checked_;
};

}  // namespace glyphd::ctl
