#include "server/observe/pages.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "embedded/kChartLibrary.h"
#include "embedded/kDashboardCharts.h"
#include "embedded/kDashboardFormat.h"
#include "embedded/kDashboardLibraries.h"
#include "embedded/kDashboardMain.h"
#include "embedded/kDashboardPage.h"
#include "embedded/kDashboardStyle.h"
#include "embedded/kDashboardUsage.h"
#include "server/observe/access.h"

namespace glyphd {
namespace {

struct DashboardFile {
  std::string_view path;
  std::string_view type;
  std::string_view bytes;
};

constexpr std::string_view kScriptType = "text/javascript; charset=utf-8";
constexpr std::string_view kJsonType = "application/json";
constexpr std::string_view kGlyphsPath = "/dashboard/glyphs/";
constexpr std::array<DashboardFile, 8> kDashboardFiles{{
    {"/", "text/html; charset=utf-8", embedded::kDashboardPage},
    {"/dashboard/style.css", "text/css; charset=utf-8", embedded::kDashboardStyle},
    {"/dashboard/chart.min.js", kScriptType, embedded::kChartLibrary},
    {"/dashboard/charts.js", kScriptType, embedded::kDashboardCharts},
    {"/dashboard/format.js", kScriptType, embedded::kDashboardFormat},
    {"/dashboard/libraries.js", kScriptType, embedded::kDashboardLibraries},
    {"/dashboard/main.js", kScriptType, embedded::kDashboardMain},
    {"/dashboard/usage.js", kScriptType, embedded::kDashboardUsage},
}};

double AfterParameter(std::string_view target) {
  constexpr std::string_view kKey = "?after=";
  double after = 0;
  if (const std::size_t key = target.find(kKey); key != std::string_view::npos) {
    std::from_chars(target.data() + key + kKey.size(), target.data() + target.size(), after);
  }
  return after;
}

PageReply GuardedPage(const Observed& observed, std::string_view path, std::string_view target) {
  if (path == "/metrics") return {200, MetricsPage(observed), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/dashboard/state") return {200, StateJson(observed, AfterParameter(target)), kJsonType};
  if (path.starts_with(kGlyphsPath)) {
    try {
      return {200, GlyphsJson(*observed.engine.Libraries().Get(path.substr(kGlyphsPath.size()))), kJsonType};
    } catch (const Error& error) {
      return {404, fmt::format("{}\n", error.what())};
    }
  }
  for (const DashboardFile& file : kDashboardFiles) {
    if (path == file.path) return {200, std::string(file.bytes), file.type};
  }
  return {404, "no such page; there are /, /metrics, /healthz and /readyz\n"};
}

}  // namespace

std::string_view Readiness(const Observed& observed) {
  const DeviceStatus device = observed.engine.Status();
  if (!observed.engine.Warm()) return "starting";
  if (!observed.accepting()) return "not accepting";
  return device.hung ? "hung" : "ready";
}

std::optional<PageReply> AnswerPage(const HttpOptions& options, const Observed& observed, const PageRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") {
    return PageReply{
        .status = 405, .body = "this port only answers GET and HEAD\n", .headers = {{"Allow", "GET, HEAD"}}};
  }
  const std::string_view path = request.target.substr(0, request.target.find('?'));
  if (path == "/healthz") {
    return observed.engine.Status().hung ? PageReply{503, "a kernel launch is overdue\n"} : PageReply{200, "ok\n"};
  }
  if (path == "/readyz") {
    const std::string_view readiness = Readiness(observed);
    return PageReply{readiness == "ready" ? 200U : 503U, fmt::format("{}\n", readiness)};
  }
  if (!IsOwnHost(request.host, options.hosts)) {
    return PageReply{403, "this daemon does not go by the name in the Host header; add the name to http_hosts\n"};
  }
  const Admission admission = options.admit(request.peer, PasswordIn(request.authorization));
  if (admission == Admission::kLater) return std::nullopt;
  if (admission == Admission::kOtherUser && path != "/metrics")
    return PageReply{403, fmt::format("{}\n", HowToEnter({}))};
  if (admission == Admission::kNeedsPassword) {
    return PageReply{.status = 401,
                     .body = "give the daemon's password, with any user name\n",
                     .headers = {{"WWW-Authenticate", R"(Basic realm="glyphd", charset="UTF-8")"}}};
  }
  return GuardedPage(observed, path, request.target);
}

}  // namespace glyphd
