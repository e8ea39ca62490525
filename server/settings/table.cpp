#include "server/settings/table.h"

#include <array>

namespace glyphd {
namespace {

constexpr auto kAtStart = SettingSpec::Applies::kAtStart;
constexpr auto kOnReload = SettingSpec::Applies::kOnReload;

// clang-format off
constexpr auto kSettingSpecs = std::to_array<SettingSpec>({
    {"bind", &Settings::bind, kAtStart, "Places", "IP address of both ports; any but loopback needs a password"},
    {"port", &Settings::port, kAtStart, "Places", "TCP port for commands; 0 for none"},
    {"http_port", &Settings::http_port, kAtStart, "Places", "Port of the dashboard, metrics and health; 0 for none"},
    {"unix", &Settings::unix_path, kAtStart, "Places", "Path of a Unix socket for commands"},
    {"data_dir", &Settings::data_dir, kAtStart, "Places", "Folder of the libraries [$XDG_DATA_HOME/glyphd]"},
    {"nats", &Settings::nats, kAtStart, "Places", "URL of a NATS server to take batch jobs from"},
    {"nats_ca", &Settings::nats_ca, kAtStart, "Places", "Reach NATS with TLS, trusting the PEM certificates in this file"},

    {"log_level", &Settings::log_level, kOnReload, "Monitoring", "debug, info, warning or error"},
    {"slow_command", &Settings::slow_command, kOnReload, "Monitoring", "A command that takes longer goes into SLOWLOG"},
    {"max_metric_libraries", &Settings::max_metric_libraries, kAtStart, "Monitoring",
     "Libraries whose work /metrics gives by name; the rest are summed"},

    {"backend", &Settings::backend, kAtStart, "Scoring", "auto, opencl, host or reference"},
    {"device", &Settings::device, kAtStart, "Scoring", "Part of an OpenCL device's name; see `glyphd devices`"},
    {"check_share", &Settings::check_share, kAtStart, "Scoring", "Share of the kernels' results that the serial loop checks"},
    {"launch_timeout", &Settings::launch_timeout, kAtStart, "Scoring", "A launch that takes longer counts as hung"},
    {"event_loops", &Settings::event_loops, kAtStart, "Scoring", "Threads that serve connections; 0 for half the cores"},
    {"max_batch", &Settings::max_batch, kOnReload, "Scoring", "Records in one batch"},
    {"max_wait", &Settings::max_wait, kOnReload, "Scoring", "How long a request may wait for its batch to fill"},
    {"max_launch", &Settings::max_launch, kOnReload, "Scoring", "Batches are cut to take about this long"},

    {"max_queued_records", &Settings::max_queued_records, kOnReload, "Limits", "Waiting records that pause reading"},
    {"max_queued_bytes", &Settings::max_queued_bytes, kOnReload, "Limits",
     "Waiting questions, or waiting changes, that pause reading"},
    {"max_queue_time", &Settings::max_queue_time, kOnReload, "Limits", "A question that waits longer gets BUSY"},
    {"max_frame", &Settings::max_frame, kOnReload, "Limits", "One command"},
    {"max_arguments", &Settings::max_arguments, kOnReload, "Limits", "Words in one command"},
    {"max_reply", &Settings::max_reply, kOnReload, "Limits", "One reply"},
    {"max_multi", &Settings::max_multi, kOnReload, "Limits", "The commands between MULTI and EXEC"},
    {"max_restore", &Settings::max_restore, kOnReload, "Limits", "The dump that one connection is restoring"},
    {"max_unread", &Settings::max_unread, kOnReload, "Limits", "Replies that one connection has left unread"},
    {"max_unread_total", &Settings::max_unread_total, kOnReload, "Limits", "Unread replies of all connections"},
    {"max_connections", &Settings::max_connections, kOnReload, "Limits", "Connections for commands"},
    {"max_libraries", &Settings::max_libraries, kOnReload, "Limits", "Libraries"},
    {"max_library_size", &Settings::max_library_size, kOnReload, "Limits", "Entries in one library"},
    {"shutdown_timeout", &Settings::shutdown_timeout, kOnReload, "Limits", "From SIGTERM to exit"},
    {"http_max_connections", &Settings::http_max_connections, kAtStart, "Limits", "Connections to the HTTP port"},
    {"http_timeout", &Settings::http_timeout, kAtStart, "Limits", "For one HTTP request or reply"},

    {"allow_all_users", &Settings::allow_all_users, kOnReload, "Access",
     "With no password, serve every user of this machine on TCP"},
    {"password_file", &Settings::password_file, kOnReload, "Access", "File with the password [else $GLYPHD_PASSWORD]"},
    {"query_password_file", &Settings::query_password_file, kOnReload, "Access",
     "File with a password for questions only [else $GLYPHD_QUERY_PASSWORD]"},
    {"auth_timeout", &Settings::auth_timeout, kOnReload, "Access", "How long a connection has to give the password"},
    {"read_only", &Settings::read_only, kOnReload, "Access", "Refuse all changes"},
    {"allow_restore", &Settings::allow_restore, kOnReload, "Access",
     "Though read-only, let the full password RESTORE, as a replica needs"},
    {"tls_cert", &Settings::tls_cert, kAtStart, "Access", "PEM certificate chain; both ports then speak TLS"},
    {"tls_key", &Settings::tls_key, kAtStart, "Access", "PEM private key of that certificate"},
    {"http_hosts", &Settings::http_hosts, kAtStart, "Access", "More names for the dashboard, separated by commas"},
});
// clang-format on

}  // namespace

std::span<const SettingSpec> AllSettings() { return kSettingSpecs; }

}  // namespace glyphd
