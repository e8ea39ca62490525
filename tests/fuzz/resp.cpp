// Runs the input as a client's conversation, twice: in one piece, and cut into pieces with every request in a batch of
// its own. The replies must be whole RESP values, and the same both times.
// The first byte sets the size of the pieces, and whether there is a password.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <semaphore>

#include "server/dispatch/dispatcher.h"
#include "tests/fuzz/require.h"

namespace glyphd {
namespace {

std::string Converse(std::string_view input, const Settings& settings, std::size_t piece, const BatchOptions& batches) {
  std::counting_semaphore<> wakes(0);
  Telemetry telemetry(settings.max_metric_libraries);
  Hub::Peers peers{.write = [](const auto& write) { write(); }};
  std::optional<Hub> hub;  // It outlives the engine
  Engine engine({.backend = "host", .batches = batches, .libraries = {.max_library_size = 10000}});
  engine.Libraries().WaitUntilLoaded();
  hub.emplace(Context{engine, telemetry, std::make_shared<const Settings>(settings)}, peers,
              [&wakes] { wakes.release(); });
  Dispatcher dispatcher(*hub, "fuzzer", [] {});
  ReplyQueue& replies = dispatcher.GetSession().replies;
  std::string output;
  while (!dispatcher.Finished()) {
    bool moved = dispatcher.WantsInput();
    if (moved && input.empty()) {
      dispatcher.EndOfInput();
    } else if (moved) {
      const std::span<char> space = dispatcher.Space();
      const std::size_t size = input.copy(space.data(), std::min(space.size(), piece));
      input.remove_prefix(size);
      dispatcher.Received(size);
    } else if (replies.Waiting() && !dispatcher.CanAdvance()) {
      wakes.acquire();  // libFuzzer reports a wait that never ends
      moved = true;
      hub->Deliver();
    }
    moved |= dispatcher.CanAdvance();
    dispatcher.Advance();
    hub->Runs().EndTurn();
    for (std::array<std::string_view, 1> sendable; replies.Sendable(sendable) > 0; moved = true) {
      output += sendable[0].substr(0, piece);
      replies.Sent(std::min(sendable[0].size(), piece));
    }
    Require(moved || replies.Waiting() || dispatcher.Finished(), "the connection is stuck");
  }
  return output;
}

void RequireWholeReplies(std::string_view output) {
  std::size_t owed = 0;  // Elements that arrays and maps have announced
  while (!output.empty()) {
    const std::size_t end = output.find("\r\n");
    Require(end != std::string_view::npos && std::string_view("+-:_$*%").find(output[0]) != std::string_view::npos,
            "a reply has no type or no end");
    const char type = output[0];
    std::size_t count = 0;
    const bool counted = std::from_chars(&output[1], &output[end], count).ec == std::errc();
    output.remove_prefix(end + 2);
    owed -= owed > 0 ? 1 : 0;
    owed += type == '*' ? count : type == '%' ? 2 * count : 0;
    if (type != '$' || !counted) continue;
    Require(output.size() >= count + 2 && output.substr(count, 2) == "\r\n", "a bulk string has the wrong length");
    output.remove_prefix(count + 2);
  }
  Require(owed == 0, "an array lacks elements");
}

}  // namespace
}  // namespace glyphd

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  if (size == 0) return 0;
  spdlog::set_level(spdlog::level::off);
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  glyphd::Settings settings{.max_frame = {40000}, .max_arguments = 300, .max_reply = {2048}, .max_multi = {1000}};
  // Past the allowance before AUTH, where the daemon hangs up rightly depends on how the bytes arrive.
  if (data[0] >= 192 && size < 16000) {
    settings.password = "full";
    settings.query_password = "query";
  }
  const std::string whole = glyphd::Converse(input, settings, 1 << 20, {});
  glyphd::RequireWholeReplies(whole);
  // INFO and CLIENT count batches.
  if (whole.find("glyphd_version") != std::string::npos || whole.find("busy-seconds") != std::string::npos) return 0;
  const std::size_t piece = 1 + data[0] % 64 * (data[0] % 64) + size / 200;
  glyphd::Require(
      whole == glyphd::Converse(input, settings, piece, {.max_batch = 1, .max_wait = std::chrono::microseconds(1)}),
      "the replies depend on timing");
  return 0;
}
