#include "server/access/peer.h"

#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

namespace glyphd {
namespace {

void CopyEndpoint(const sockaddr_storage& from, __be16& port, void* address) {
  const auto& four = reinterpret_cast<const sockaddr_in&>(from);
  const auto& six = reinterpret_cast<const sockaddr_in6&>(from);
  port = from.ss_family == AF_INET ? four.sin_port : six.sin6_port;
  from.ss_family == AF_INET ? std::memcpy(address, &four.sin_addr, sizeof four.sin_addr)
                            : std::memcpy(address, &six.sin6_addr, sizeof six.sin6_addr);
}

// Asks the kernel for the socket of this machine that has these two ends; see sock_diag(7).
std::optional<uid_t> OwnerOfSocket(sa_family_t family, const inet_diag_sockid& ends) {
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{
      {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
      {.sdiag_family = static_cast<__u8>(family), .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U, .id = ends}};
  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  const bool answered =
      send(kernel, &request, sizeof request, 0) > 0 && recv(kernel, &reply, sizeof reply, 0) == sizeof reply;
  close(kernel);
  // A socket that was closed has no inode, and may seem to be root's. Lacking a connection, the kernel gives a
  // listener.
  const bool found = answered && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && reply.body.idiag_inode != 0 &&
                     reply.body.idiag_state != TCP_LISTEN;
  return found ? std::optional(reply.body.idiag_uid) : std::nullopt;
}

bool IsInGlyphdGroup(uid_t user) {
  constexpr std::size_t kEntryBytes = 1 << 18;  // A group's entry lists all its members
  std::vector<char> texts(2 * kEntryBytes);
  passwd account{};
  passwd* has_account = nullptr;
  group ours{};
  group* has_group = nullptr;
  getpwuid_r(user, &account, texts.data(), kEntryBytes, &has_account);
  getgrnam_r("glyphd", &ours, texts.data() + kEntryBytes, kEntryBytes, &has_group);
  if (has_account == nullptr || has_group == nullptr) return false;
  int count = NGROUPS_MAX;
  std::vector<gid_t> groups(count);
  groups.resize(std::max(getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count), 0));
  return std::ranges::find(groups, ours.gr_gid) != groups.end();
}

}  // namespace

Peer PeerOf(int socket) {
  sockaddr_storage own{};
  sockaddr_storage other{};
  socklen_t size = sizeof own;
  getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size);
  Peer peer{.tcp = own.ss_family != AF_UNIX};
  if (!peer.tcp) {
    ucred process{};
    size = sizeof process;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &process, &size) == 0) peer.user = process.uid;
  } else if (size = sizeof other; getpeername(socket, reinterpret_cast<sockaddr*>(&other), &size) == 0) {
    inet_diag_sockid ends{.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    CopyEndpoint(other, ends.idiag_sport, ends.idiag_src);
    CopyEndpoint(own, ends.idiag_dport, ends.idiag_dst);
    peer.user = OwnerOfSocket(own.ss_family, ends);
    const bool mapped = IN6_IS_ADDR_V4MAPPED(&reinterpret_cast<const sockaddr_in6&>(other).sin6_addr);
    peer.source.assign(reinterpret_cast<const char*>(ends.idiag_src), own.ss_family == AF_INET6 && mapped ? 16 : 8);
  }
  if (peer.user) peer.source = "user " + std::to_string(*peer.user);
  return peer;
}

bool IsShutOut(const Peer& peer, const Settings& settings) {
  if (!settings.password.empty() || settings.allow_all_users || !peer.tcp) return false;
  return !peer.user || (*peer.user != 0 && *peer.user != geteuid() && !IsInGlyphdGroup(*peer.user));
}

const char* HowToEnter(const Settings& settings) {
  return settings.password.empty() ? "without a password this daemon serves only its own user, root and the group "
                                     "glyphd: join that group, or give the daemon a password or allow_all_users"
                                   : "this daemon needs a password: send AUTH first, or HELLO 3 AUTH default password";
}

}  // namespace glyphd
