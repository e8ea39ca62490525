// Everything that glyphctl tells its user on standard error.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "ocr/base/refuse.h"

namespace glyphd::ctl {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;

class Console {
 public:
  // `quiet` leaves only warnings and errors.
  explicit Console(bool quiet);
  ~Console() { EraseBar(); }

  // Draws a bar, on a terminal only, a few times a second. `share` is from 0 to 1.
  void Progress(double share, std::uint64_t glyphs);
  // For good: call it before results go to what may be the same terminal.
  void HideProgress();

  void Tell(std::string_view line);
  void Warn(std::string_view message);
  void Complain(std::string_view message);

 private:
  void Print(std::string_view prefix, std::string_view line);
  void EraseBar();

  bool quiet_;
  bool shows_bar_;
  bool bar_drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

// Such as "1 entry" and "2 entries". The plural defaults to the singular with an s.
std::string Counted(std::uint64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace glyphd::ctl
