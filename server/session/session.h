// What the daemon remembers about one connection, and the order of its replies.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/library/snapshot.h"
#include "server/access/peer.h"
#include "server/session/group.h"
#include "server/session/reply_queue.h"
#include "server/settings/passwords.h"

namespace glyphd {

// What CLIENT LIST shows of a connection.
struct Profile {
  std::uint64_t id = 0;  // Never used again
  std::string address;
  std::string name;
  std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point heard = opened;
  std::string_view command;  // The name of the latest
  Protocol protocol = Protocol::kResp2;
  std::int64_t grouped = -1;  // The commands since MULTI, or -1
  std::size_t unread = 0;     // Bytes of replies that the socket would not take
};

struct Session : Profile {
  struct Dump {
    std::string library;
    std::shared_ptr<const Snapshot> version;
    std::uint64_t page = 0;
    std::uint64_t cursor = 0;
  };
  struct Restore {
    std::string library;
    std::vector<std::string> pages;
    std::size_t bytes = 0;
  };

  Peer peer;
  Role role = Role::kNone;
  std::chrono::steady_clock::time_point next_try;  // Unless zero, a password waits until then to be checked
  std::optional<Dump> dump;
  std::optional<Restore> restore;
  std::unique_ptr<Group> group;   // Between MULTI and EXEC
  std::unique_ptr<Group> replay;  // After EXEC: these commands run before any others
  bool closing = false;           // It takes no more commands
  bool half_closed = false;       // The client sends no more. It may still read, or it may be gone
  bool reply_lost = false;        // For want of memory, so it cannot go on
  ReplyQueue replies;
  std::size_t awaited_bytes = 0;  // A guess at the size of the answers that are on their way
  std::function<void()> wake;     // Gives the connection a part in its loop's next turn, unless it has one in this
};

}  // namespace glyphd
