// What the daemon remembers about one connection, and the order of its replies.
#pragma once

#include <chrono>
#include <cstdint>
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

struct Session {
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

  std::uint64_t id = 0;  // Never used again
  std::string address;
  Peer peer;
  Role role = Role::kNone;
  std::chrono::steady_clock::time_point next_try;  // Unless zero, a password waits until then to be checked
  std::string name;
  std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point heard = opened;
  std::string_view command;  // The name of the latest
  Protocol protocol = Protocol::kResp2;
  std::optional<Dump> dump;
  std::optional<Restore> restore;
  std::unique_ptr<Group> group;   // Between MULTI and EXEC
  std::unique_ptr<Group> replay;  // After EXEC: these commands run before any others
  bool closing = false;           // It takes no more commands
  ReplyQueue replies;
};

}  // namespace glyphd
