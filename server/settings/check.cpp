#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "glyphd/error.h"
#include "server/settings/load.h"

namespace glyphd {
namespace {

template <typename... Values>
void RequireOfSettings(bool holds, fmt::format_string<Values...> format, Values&&... values) {
  if (!holds) throw Error(ErrorKind::kInvalid, fmt::format(format, std::forward<Values>(values)...));
}

bool IsOneOf(std::string_view value, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

bool BindsLoopback(const std::string& address) {
  in_addr four{};
  if (inet_pton(AF_INET, address.c_str(), &four) == 1) return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  in6_addr six{};
  RequireOfSettings(inet_pton(AF_INET6, address.c_str(), &six) == 1,
                    "bind takes an IP address such as 127.0.0.1, 0.0.0.0 or ::1, not '{}'", address);
  return IN6_IS_ADDR_LOOPBACK(&six);
}

void CheckRanges(const Settings& settings) {
  for (const SettingSpec& spec : AllSettings()) {
    const std::string_view kind = KindOfValue(spec);
    const bool amount = kind == "N" || kind == "SIZE" || kind == "TIME";
    RequireOfSettings(!amount || IsOneOf(spec.key, {"max_wait", "event_loops"}) || PlainValue(spec, settings) != "0",
                      "{} must be above 0", spec.key);
  }
  RequireOfSettings(settings.event_loops <= 256, "event_loops takes at most 256");
  RequireOfSettings(IsOneOf(settings.backend, {"auto", "opencl", "host", "reference"}),
                    "backend takes auto, opencl, host or reference, not '{}'", settings.backend);
  RequireOfSettings(IsOneOf(settings.log_level, {"debug", "info", "warning", "error"}),
                    "log_level takes debug, info, warning or error, not '{}'", settings.log_level);
  RequireOfSettings(settings.check_share >= 0 && settings.check_share <= 1, "check_share must be from 0 to 1");
  RequireOfSettings(settings.max_frame.bytes >= 1024 && settings.max_frame.bytes <= 4096 * kMebibyte,
                    "max_frame must be from 1KiB to 4GiB");
  RequireOfSettings(settings.max_arguments >= 16, "max_arguments must be at least 16");
  RequireOfSettings(settings.max_reply.bytes >= 64 * 1024, "max_reply must be at least 64KiB, to hold any model");
  RequireOfSettings(!settings.data_dir.empty(), "neither XDG_DATA_HOME nor HOME is set: give data_dir");
}

void CheckAccess(const Settings& settings) {
  const bool exposed = !BindsLoopback(settings.bind) && (settings.port != 0 || settings.http_port != 0);
  RequireOfSettings(!exposed || !settings.password.empty(),
                    "bind {} lets other machines in, so it needs a password: give password_file or GLYPHD_PASSWORD",
                    settings.bind);
  if (!settings.query_password.empty()) {
    RequireOfSettings(!settings.password.empty(),
                      "a query password needs a full password too: give password_file or GLYPHD_PASSWORD");
    RequireOfSettings(settings.query_password != settings.password, "the two passwords must differ");
  }
  RequireOfSettings(settings.tls_cert.empty() == settings.tls_key.empty(), "tls_cert and tls_key go together");
  RequireOfSettings(!settings.allow_restore || settings.read_only, "allow_restore has a meaning only with read_only");
}

}  // namespace

void CheckSettings(const Settings& settings) {
  CheckRanges(settings);
  CheckAccess(settings);
  RequireOfSettings(settings.port != 0 || !settings.unix_path.empty() || !settings.nats.empty(),
                    "with port 0 no command could arrive: give unix or nats");
  RequireOfSettings(settings.port == 0 || settings.port != settings.http_port, "port and http_port are both {}",
                    settings.port);
  RequireOfSettings(settings.device.empty() || IsOneOf(settings.backend, {"auto", "opencl"}),
                    "backend {} uses no device: leave out device", settings.backend);
  RequireOfSettings(settings.max_wait < settings.max_queue_time,
                    "max_wait must be below max_queue_time, or a lone request would always get BUSY");
  RequireOfSettings(settings.max_batch <= settings.max_queued_records,
                    "max_batch is above max_queued_records, so a batch could never fill");
  RequireOfSettings(settings.max_reply.bytes <= settings.max_unread.bytes,
                    "max_reply is above max_unread, so one reply could close its connection");
  RequireOfSettings(settings.max_unread.bytes <= settings.max_unread_total.bytes,
                    "max_unread is above max_unread_total, which covers all connections");
}

}  // namespace glyphd
