// What submit says when it has finished.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <string>

#include "client/ctl/console.h"
#include "client/output/tally.h"
#include "glyphd/client.h"

namespace glyphd::ctl {

// Measures from its construction.
class Summary {
 public:
  // Without a daemon, the batches are not counted.
  explicit Summary(client::Channel* daemon);

  void Tell(const Tally& tally, Console& console);

 private:
  client::Channel* daemon_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::future<std::map<std::string, std::string>> info_before_;
};

}  // namespace glyphd::ctl
