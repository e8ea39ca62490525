#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "server/observe/history.h"
#include "server/observe/instruments.h"
#include "server/observe/pages.h"

namespace glyphd {
namespace {

constexpr std::size_t kGlyphsShown = 24;

boost::json::value OrNull(std::optional<double> number) {
  return number ? boost::json::value(*number) : boost::json::value();
}

boost::json::object Described(const Totals& totals) {
  boost::json::object object;
  object["requests"] = totals.requests;
  object["device_requests"] = totals.device_requests;
  object["launches"] = totals.launches;
  object["pairs"] = totals.pairs;
  object["skipped_pairs"] = totals.skipped_pairs;
  object["queue_seconds"] = totals.queue_seconds;
  object["scoring_seconds"] = totals.scoring_seconds;
  object["transfer_seconds"] = totals.transfer_seconds;
  object["kernel_seconds"] = totals.kernel_seconds;
  object["errors"] = totals.errors;
  object["batches"] = totals.batches;
  object["batch_sizes"] = boost::json::array(totals.batch_sizes.begin(), totals.batch_sizes.end());
  return object;
}

boost::json::object Described(const Stretch& stretch) {
  boost::json::object object = Described(stretch.work);
  object["end"] = stretch.end;
  object["seconds"] = stretch.seconds;
  object["p50"] = OrNull(stretch.p50);
  object["p99"] = OrNull(stretch.p99);
  object["p999"] = OrNull(stretch.p999);
  object["queued"] = stretch.queued_records;
  return object;
}

boost::json::object Described(const DeviceStatus& device) {
  boost::json::object object;
  object["backend"] = device.backend;
  object["name"] = device.device;
  object["set_aside"] = device.set_aside;
  object["faults"] = device.mismatches + device.errors + device.hangs;
  return object;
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
      object["error"] = error.what();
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
  state["started"] = std::chrono::duration<double>(instruments.started.time_since_epoch()).count();
  state["readiness"] = Readiness(observed);
  state["device"] = Described(observed.engine.Status());
  state["connections"] = instruments.connections.Value();
  state["batch_size_bounds"] = boost::json::array(kBatchSizeBounds.begin(), kBatchSizeBounds.end());
  state["totals"] = Described(instruments.Read());
  state["recent"] = Described(history.Recent());
  state["libraries"] = DescribedLibraries(observed);
  boost::json::object& errors = state["errors"].emplace_object();
  for (std::size_t kind = 0; kind < instruments.errors.size(); ++kind) {
    errors[Name(static_cast<ErrorKind>(kind))] = instruments.errors[kind]->Value();
  }
  boost::json::array& steps = state["steps"].emplace_array();
  for (const Stretch& step : history.After(after)) steps.push_back(Described(step));
  return boost::json::serialize(state);
}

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
      boost::json::object glyph;
      glyph["id"] = entry.id;
      glyph["label"] = entry.label;
      glyph["levels"] = levels;
      glyphs.push_back(std::move(glyph));
      next = std::uint64_t{entry.id} + 1;
      return false;
    });
  }
  return boost::json::serialize(glyphs);
}

}  // namespace glyphd
