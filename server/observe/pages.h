// What the HTTP port answers. No I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/observe/http_server.h"
#include "server/observe/observed.h"

namespace glyphd {

struct PageRequest {
  std::string_view method;
  std::string_view target;
  std::string_view host;
  std::string_view authorization;
  const Peer& peer;
};

struct PageReply {
  unsigned status = 200;
  std::string body;
  std::string_view type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string_view, std::string_view>> headers;
};

// Nothing where the password must wait to be checked: ask again shortly.
std::optional<PageReply> AnswerPage(const HttpOptions& options, const Observed& observed, const PageRequest& request);

// "ready", or why not: "starting", "not accepting" or "hung".
std::string_view Readiness(const Observed& observed);
// In Prometheus's text format.
std::string MetricsPage(const Observed& observed);
// For the dashboard: the present state, and the steps of the history that end past `after`.
std::string StateJson(const Observed& observed, double after);
// For the dashboard and USAGE: who has used the device lately, and the latest slow commands.
std::string UsageJson(Telemetry& telemetry);
// For the dashboard: some entries, spread over the library's ids.
std::string GlyphsJson(const Snapshot& library);

}  // namespace glyphd
