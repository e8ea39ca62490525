#include "server/app/answerer.h"

#include <array>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "server/session/session.h"

namespace glyphd {

std::string AnswerCommand(std::string_view command, Services& services, Settings settings) {
  settings.read_only = true;
  settings.allow_restore = false;
  settings.password = settings.query_password = "";

  std::mutex mutex;
  std::condition_variable rung;
  bool letters = false;
  const auto ring = [&] {
    const std::lock_guard lock(mutex);
    letters = true;
    rung.notify_one();
  };
  Hub hub(std::move(settings), ring, /*first_id=*/0);  // In the scheduler, all of these take turns as one client
  Session session(hub, services, "queue", [] {});

  while (!command.empty() && session.Replies().Empty()) {
    const std::span<char> space = session.Space();
    const std::size_t size = command.copy(space.data(), space.size());
    command.remove_prefix(size);
    session.Received(size);
    session.Advance();
  }
  while (session.Replies().Waiting()) {
    std::unique_lock lock(mutex);
    rung.wait(lock, [&letters] { return std::exchange(letters, false); });
    lock.unlock();
    hub.Deliver();
  }

  std::string reply;
  for (std::array<std::string_view, 1> piece; session.Replies().Sendable(piece) > 0;) {
    reply += piece[0];
    session.Replies().Sent(piece[0].size());
  }
  if (reply.empty()) throw Error(ErrorKind::kInvalid, "it holds no whole command");
  return reply;
}

}  // namespace glyphd
