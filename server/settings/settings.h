// Everything that can be set, with its default. table.cpp gives each member its flag, its key and its help.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

namespace glyphd {

// A size that people write as "64MiB".
struct ByteSize {
  std::size_t bytes = 0;

  bool operator==(const ByteSize&) const = default;
};

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

struct Settings {
  using Duration = std::chrono::microseconds;

  std::string bind = "127.0.0.1";
  std::uint16_t port = 7878;       // 0 for off
  std::uint16_t http_port = 7879;  // 0 for off
  std::string unix_path;
  std::string data_dir;
  std::string nats;
  std::string nats_ca;
  std::string log_level = "info";
  Duration slow_command = std::chrono::milliseconds(100);
  std::size_t max_metric_libraries = 64;

  std::string backend = "auto";
  std::string device;
  double check_share = 0.001;
  Duration launch_timeout = std::chrono::seconds(30);

  std::size_t event_loops = 0;  // 0 for as many as suit the cores
  std::size_t max_batch = 131072;
  Duration max_wait{0};
  Duration max_launch = std::chrono::milliseconds(20);
  std::size_t max_queued_records = 1 << 20;
  ByteSize max_queued_bytes{128 * kMebibyte};
  Duration max_queue_time = std::chrono::seconds(10);

  ByteSize max_frame{64 * kMebibyte};
  std::size_t max_arguments = 1 << 20;
  ByteSize max_reply{256 * kMebibyte};
  ByteSize max_multi{128 * kMebibyte};
  ByteSize max_restore{4096 * kMebibyte};
  ByteSize max_unread{512 * kMebibyte};
  ByteSize max_unread_total{1024 * kMebibyte};
  std::size_t max_connections = 4096;
  std::size_t max_libraries = 1024;
  std::size_t max_library_size = 50'000'000;
  Duration shutdown_timeout = std::chrono::seconds(20);

  bool allow_all_users = false;
  std::string password_file;
  std::string query_password_file;
  Duration auth_timeout = std::chrono::seconds(10);
  bool read_only = false;
  bool allow_restore = false;
  std::string tls_cert;
  std::string tls_key;
  std::string http_hosts;  // Separated by commas
  std::size_t http_max_connections = 64;
  Duration http_timeout = std::chrono::seconds(10);

  // From the two files, else from GLYPHD_PASSWORD and GLYPHD_QUERY_PASSWORD. Empty for none.
  std::string password;
  std::string query_password;
};

}  // namespace glyphd
