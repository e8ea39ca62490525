#include "client/ctl/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace glyphd::ctl {

Console::Console(bool quiet) : quiet_(quiet), shows_bar_(!quiet && isatty(STDERR_FILENO) == 1) {}

void Console::Progress(double share, std::uint64_t glyphs) {
  constexpr int kWidth = 30;
  if (!shows_bar_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  share = std::clamp(share, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(share * kWidth), '#');
  fmt::print(stderr, "\r[{:.<{}}] {:3.0f}%  {}\x1b[K", filled, kWidth, 100 * share, Counted(glyphs, "glyph"));
  bar_drawn_ = true;
}

void Console::HideProgress() {
  EraseBar();
  shows_bar_ = false;
}

void Console::Tell(std::string_view line) {
  if (!quiet_) Print("", line);
}

void Console::Warn(std::string_view message) { Print("glyphctl: warning: ", message); }

void Console::Complain(std::string_view message) { Print("glyphctl: ", message); }

void Console::Print(std::string_view prefix, std::string_view line) {
  EraseBar();
  std::string text = fmt::format("{}{}\n", prefix, line);
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' && letter != '\n'; }, '?');
  std::fputs(text.c_str(), stderr);
}

void Console::EraseBar() {
  if (std::exchange(bar_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

std::string Counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count, plural);
  return fmt::format("{} {}{}", count, singular, count == 1 ? "" : "s");
}

}  // namespace glyphd::ctl
