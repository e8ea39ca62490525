// Who is at the other end of a socket, and whether a daemon without a password serves them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "server/settings/settings.h"

namespace glyphd {

struct Peer {
  bool tcp = false;
  // As the kernel knows it. Nothing for another machine, or for a TCP client that has already closed its socket.
  std::optional<uid_t> user;
  // Whom wrong passwords are counted against: a user of this machine, an IPv4 address or an IPv6 network.
  std::string source;
};

// For a connected socket. It takes a few system calls, and never waits.
Peer PeerOf(int socket);

// Whether the settings have no password, and yet do not serve this peer. On TCP they serve the daemon's own user, root
// and the group glyphd, unless allow_all_users. A Unix socket has its file's permissions instead.
bool IsShutOut(const Peer& peer, const Settings& settings);

// What to tell somebody who is not let in.
const char* HowToEnter(const Settings& settings);

}  // namespace glyphd
