#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "server/observe/history.h"
#include "server/observe/instruments.h"
#include "server/observe/ledger.h"
#include "server/observe/load.h"
#include "server/observe/pages.h"
#include "server/observe/slow_log.h"

namespace glyphd {
namespace {

constexpr std::size_t kGlyphsShown = 24;
constexpr std::size_t kSlowCommandsShown = 5;

boost::json::value OrNull(std::optional<double> number) {
  return number ? boost::json::value(*number) : boost::json::value();
}

boost::json::object Described(const Totals& totals) {
  return {{"requests", totals.requests},
          {"device_requests", totals.device_requests},
          {"launches", totals.launches},
          {"pairs", totals.pairs},
          {"skipped_pairs", totals.skipped_pairs},
          {"queue_seconds", totals.queue_seconds},
          {"scoring_seconds", totals.scoring_seconds},
          {"transfer_seconds", totals.transfer_seconds},
          {"kernel_seconds", totals.kernel_seconds},
          {"errors", totals.errors},
          {"batches", totals.batches},
          {"batch_sizes", boost::json::array(totals.batch_sizes.begin(), totals.batch_sizes.end())}};
}

boost::json::object Described(const Stretch& stretch) {
  boost::json::object object = Described(stretch.work);
  object.insert({{"end", stretch.end}, {"seconds", stretch.seconds}, {"queued", stretch.queued_records}});
  object.insert({{"p50", OrNull(stretch.p50)}, {"p99", OrNull(stretch.p99)}, {"p999", OrNull(stretch.p999)}});
  object["busy_seconds"] = boost::json::object(stretch.busy_seconds.begin(), stretch.busy_seconds.end());
  return object;
}

boost::json::object Described(const DeviceStatus& device) {
  const auto faults = device.mismatches + device.errors + device.hangs;
  return {{"backend", device.backend}, {"name", device.device}, {"set_aside", device.set_aside}, {"faults", faults}};
}

boost::json::object Described(const Caller& client) {
  boost::json::object object{{"address", client.address}, {"name", client.name}};
  if (client.id != 0 && client.id != Ledger::kGone) object["id"] = client.id;
  return object;
}

boost::json::object Described(const UsageRow& row, const Load& load) {
  const Usage& usage = row.usage;
  return {{"library", row.library},
          {"busy", load.Share(usage.busy_seconds)},
          {"rate", usage.requests / load.seconds},
          {"queued", row.queued_records},
          {"wait", OrNull(usage.turns > 0 ? std::optional(usage.queue_seconds / usage.turns) : std::nullopt)},
          {"p50", OrNull(usage.latencies.Quantile(0.5))}};
}

boost::json::object DescribedUsage(Telemetry& telemetry) {
  const std::shared_ptr<const Load> load = telemetry.RecentLoad();
  boost::json::object usage{{"state", load->state}, {"reason", load->reason}};
  boost::json::array& clients = usage["clients"].emplace_array();
  for (const UsageRow& row : load->clients) {
    boost::json::object object = Described(row, *load);
    const bool slowed = load->slowed == clients.size();
    object.insert({{"client", Described(row.client)},
                   {"connections", row.connections},
                   {"closed", row.closed},
                   {"slowed", slowed}});
    clients.push_back(std::move(object));
  }
  boost::json::array& libraries = usage["libraries"].emplace_array();
  for (const UsageRow& row : load->libraries) libraries.push_back(Described(row, *load));
  boost::json::array& slow = usage["slow_commands"].emplace_array();
  for (const SlowLog::Entry& entry : telemetry.GetSlowLog().Latest(kSlowCommandsShown)) {
    slow.push_back(boost::json::object{{"end", InSeconds(entry.start.time_since_epoch() + entry.elapsed)},
                                       {"seconds", InSeconds(entry.elapsed)},
                                       {"words", boost::json::array(entry.words.begin(), entry.words.end())},
                                       {"client", Described(entry.client)}});
  }
  return usage;
}

boost::json::array DescribedLibraries(const Observed& observed) {
  boost::json::array libraries;
  for (const std::string& name : observed.engine.Libraries().Names()) {
    boost::json::object object;
    object["name"] = name;
    try {
      const auto library = observed.engine.Libraries().Get(name);
      object["size"] = library->Size();
      object["encoder"] = library->Encoder();
      object["fingerprint"] = library->Fingerprint();
      object["kernel"] = observed.engine.Variant(library->GetModel());
    } catch (const Error& error) {
      if (error.Kind() == ErrorKind::kNoLibrary) continue;
      object[error.Kind() == ErrorKind::kBusy ? "loading" : "error"] = error.what();
    }
    libraries.push_back(std::move(object));
  }
  return libraries;
}

}  // namespace

std::string StateJson(const Observed& observed, double after) {
  const Instruments& instruments = observed.telemetry.GetInstruments();
  const History& history = observed.telemetry.GetHistory();
  boost::json::object state;
  state["version"] = observed.version;
  state["started"] = InSeconds(instruments.started.time_since_epoch());
  state["readiness"] = Readiness(observed);
  state["device"] = Described(observed.engine.Status());
  state["connections"] = instruments.connections.Value();
  state["batch_size_bounds"] = boost::json::array(kBatchSizeBounds.begin(), kBatchSizeBounds.end());
  state["totals"] = Described(instruments.Read());
  state["recent"] = Described(history.Recent());
  state["usage"] = DescribedUsage(observed.telemetry);
  state["libraries"] = DescribedLibraries(observed);
  boost::json::object& errors = state["errors"].emplace_object();
  for (std::size_t kind = 0; kind < instruments.errors.size(); ++kind) {
    errors[Name(static_cast<ErrorKind>(kind))] = instruments.errors[kind]->Value();
  }
  boost::json::array& steps = state["steps"].emplace_array();
  for (const Stretch& step : history.After(after)) steps.push_back(Described(step));
  return boost::json::serialize(state);
}

std::string UsageJson(Telemetry& telemetry) { return boost::json::serialize(DescribedUsage(telemetry)); }

std::string GlyphsJson(const Snapshot& library) {
  boost::json::array glyphs;
  std::uint64_t next = 0;
  for (std::size_t shown = 0; shown < kGlyphsShown && next < library.NextId(); ++shown) {
    // Uneven steps, because even ones would meet the same letter in each font of a library.
    const std::uint64_t place = shown * kGlyphsShown + shown * 7 % kGlyphsShown;
    const std::uint64_t from =
        library.Size() <= kGlyphsShown ? 0 : library.NextId() * place / (kGlyphsShown * kGlyphsShown);
    library.ForEach(static_cast<std::uint32_t>(std::max(from, next)), [&](const Entry& entry) {
      std::string levels;
      for (std::size_t cell = 0; cell < kCells; ++cell) levels += "0123456789abcdef"[entry.record.Level(cell)];
      glyphs.push_back(boost::json::object{{"id", entry.id}, {"label", entry.label}, {"levels", levels}});
      next = std::uint64_t{entry.id} + 1;
      return false;
    });
  }
  return boost::json::serialize(glyphs);
}

}  // namespace glyphd
