// Many callers that do not batch for themselves, played by one thread: each has a connection, sends one command, and
// waits for its reply.
#pragma once

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <span>
#include <utility>
#include <vector>

namespace glyphd {

// There is a latency for each command. All commands are equally long, and so are their replies, which are put in the
// same order. Returns false where a socket fails, or a reply does not come whole within a minute.
inline bool AskAsCrowd(std::span<const int> sockets, std::span<const char> commands, std::span<char> replies,
                       std::span<std::chrono::nanoseconds> latencies) {
  const std::size_t command_size = commands.size() / latencies.size();
  const std::size_t reply_size = replies.size() / latencies.size();
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch(); };
  std::vector<std::size_t> asked(sockets.size());
  std::size_t sent = 0;
  const auto ask = [&](std::size_t caller) {
    if (sent == latencies.size()) return true;
    latencies[asked[caller] = sent] = -now();
    return std::cmp_equal(send(sockets[caller], &commands[sent++ * command_size], command_size, MSG_NOSIGNAL),
                          command_size);
  };
  const int poll = epoll_create1(EPOLL_CLOEXEC);
  bool sound = true;
  for (std::size_t caller = 0; caller < sockets.size(); ++caller) {
    epoll_event event{EPOLLIN, {.u64 = caller}};
    sound = sound && epoll_ctl(poll, EPOLL_CTL_ADD, sockets[caller], &event) == 0 && ask(caller);
  }
  std::vector<epoll_event> events(sockets.size());
  for (std::size_t answered = 0; sound && answered < latencies.size();) {
    const int ready = epoll_wait(poll, events.data(), static_cast<int>(events.size()), 60'000);
    sound = ready > 0 || (ready < 0 && errno == EINTR);
    for (int event = 0; sound && event < ready; ++event, ++answered) {
      const std::size_t caller = events[event].data.u64;
      const ssize_t got = recv(sockets[caller], &replies[asked[caller] * reply_size], reply_size, MSG_WAITALL);
      latencies[asked[caller]] += now();
      sound = std::cmp_equal(got, reply_size) && ask(caller);
    }
  }
  close(poll);
  return sound;
}

}  // namespace glyphd
