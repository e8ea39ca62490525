#include "server/observe/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "proto/figures.h"
#include "server/observe/ledger.h"

namespace glyphd {
namespace {

constexpr double kBusyShare = 0.8;
constexpr double kNoticeableSeconds = 0.002;
constexpr double kRise = 4;            // Times the usual median
constexpr double kUsualDrift = 1.002;  // Each step, so that a lasting change is usual after ten minutes or so
constexpr std::uint64_t kQuestionsForUsual = 4;

// The later ones say more about the cause.
enum class Symptom { kNone, kLongMedian, kStalled, kHeldUp, kRisen };

Symptom SymptomOf(const UsageRow& row, double others_share, double slow_seconds) {
  const Usage& usage = row.usage;
  const double median = usage.latencies.Quantile(0.5).value_or(0);
  if (row.usual_median && median > std::max(kRise * *row.usual_median, kNoticeableSeconds)) return Symptom::kRisen;
  if (others_share > 0.5 && usage.queue_seconds > std::max(2 * usage.busy_seconds, kNoticeableSeconds * usage.turns)) {
    return Symptom::kHeldUp;
  }
  if (row.stalled_seconds > slow_seconds) return Symptom::kStalled;
  return median > slow_seconds ? Symptom::kLongMedian : Symptom::kNone;
}

std::string Called(const Caller& client) {
  if (client.id == 0 || client.id == Ledger::kGone) return client.address;
  const std::string numbered = fmt::format("client {} at {}", client.id, client.address);
  return client.name.empty() ? numbered : fmt::format("{} ({})", client.name, numbered);
}

std::string Complaint(const UsageRow& row, Symptom symptom) {
  const std::string who = fmt::format("Questions on {} from {}", row.library, Called(row.client));
  const std::string median = AsDuration(row.usage.latencies.Quantile(0.5).value_or(0));
  switch (symptom) {
    case Symptom::kRisen:
      return fmt::format("{} take {}, up from {}.", who, median, AsDuration(*row.usual_median));
    case Symptom::kHeldUp:
      return fmt::format("{} wait {} for each turn.", who, AsDuration(row.usage.queue_seconds / row.usage.turns));
    case Symptom::kStalled:
      return fmt::format("{} have been in the queue for {}.", who, AsDuration(row.stalled_seconds));
    default:
      return fmt::format("{} take {}.", who, median);
  }
}

// A Unix socket's address names the process. On TCP, our clients put their process id in their name; connections
// without one can only be told apart by their host.
std::tuple<std::string, std::string, std::string> ProcessOf(const UsageRow& row) {
  const std::string& address = row.client.address;
  return {address.starts_with("unix:") ? address : address.substr(0, address.rfind(':')), row.client.name, row.library};
}

// Each connection is judged by itself, lest a quick one hide a slow one.
void Judge(Load& load, const std::vector<UsageRow>& connections, double slow_seconds) {
  std::map<decltype(ProcessOf({})), std::size_t> places;
  for (const UsageRow& row : load.clients) places.emplace(ProcessOf(row), places.size());
  Symptom worst = Symptom::kNone;
  const UsageRow* slowed = nullptr;
  for (const UsageRow& row : connections) {
    const std::size_t place = places.at(ProcessOf(row));
    const double own = (row.client.name.empty() ? row : load.clients[place]).usage.busy_seconds;
    const Symptom symptom = SymptomOf(row, load.Share(load.busy_seconds - own), slow_seconds);
    if (symptom == Symptom::kNone || symptom < worst) continue;  // Of equals, the one that uses least
    worst = symptom;
    slowed = &row;
    load.slowed = place;
  }
  if (!load.slowed && load.Share(load.busy_seconds) < kBusyShare) return;
  load.state = load.slowed ? "slow" : "busy";
  if (slowed != nullptr) load.reason = Complaint(*slowed, worst) + "\n";
  const UsageRow& top = load.libraries.front();
  const Caller& heaviest = std::ranges::find(load.clients, top.library, &UsageRow::library)->client;
  load.reason += load.Share(load.busy_seconds) < 0.1
                     ? "The device has finished little work lately."
                     : fmt::format("Library {} has {:.0f}% of the device's time, and its heaviest user is {}.",
                                   top.library, 100 * load.Share(top.usage.busy_seconds), Called(heaviest));
}

template <typename Key>
std::vector<UsageRow> BusiestFirst(std::map<Key, UsageRow> by_key) {
  std::vector<UsageRow> rows;
  rows.reserve(by_key.size());
  for (auto& [key, row] : by_key) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), [](const UsageRow& row) { return row.usage.busy_seconds; });
  return rows;
}

}  // namespace

void LoadMeter::RecallUsual(std::vector<UsageRow>& rows) {
  std::map<Key, Usual> kept;
  for (UsageRow& row : rows) {
    const Key key(row.client.id, row.library);
    const std::uint64_t questions = row.usage.latencies.Count();
    if (questions == 0) continue;
    Usual usual{*row.usage.latencies.Quantile(0.5), row.usage.requests / static_cast<double>(questions)};
    const auto old = usual_.find(key);
    if (old != usual_.end() && usual.records <= 2 * old->second.records && old->second.records <= 2 * usual.records) {
      usual = {std::min(usual.median, old->second.median * kUsualDrift), old->second.records};
    } else if (questions < kQuestionsForUsual) {
      continue;
    }
    row.usual_median = kept.emplace(key, usual).first->second.median;
  }
  usual_ = std::move(kept);
}

Load LoadMeter::Add(std::vector<UsageRow> step, double seconds, double slow_seconds) {
  steps_.emplace_back(seconds, std::move(step));
  if (steps_.size() > kSteps) steps_.pop_front();
  Load load;
  std::map<Key, UsageRow> clients;
  std::map<std::string, UsageRow> libraries;
  for (const auto& [length, rows] : steps_) {
    load.seconds += length;
    for (const UsageRow& row : rows) {
      load.busy_seconds += row.usage.busy_seconds;
      for (UsageRow* sum : {&clients[{row.client.id, row.library}], &libraries[row.library]}) {
        sum->client = row.client;
        sum->library = row.library;
        sum->usage += row.usage;
        if (&rows != &steps_.back().second) continue;
        sum->queued_records += row.queued_records;
        sum->stalled_seconds = std::max(sum->stalled_seconds, row.stalled_seconds);
      }
    }
  }
  std::vector<UsageRow> connections = BusiestFirst(std::move(clients));
  std::map<decltype(ProcessOf({})), UsageRow> processes;
  for (const UsageRow& row : connections) {
    const auto [process, is_first] = processes.try_emplace(ProcessOf(row), row);
    if (is_first) continue;
    process->second.usage += row.usage;
    process->second.queued_records += row.queued_records;
    ++process->second.connections;
  }
  load.clients = BusiestFirst(std::move(processes));
  load.libraries = BusiestFirst(std::move(libraries));
  RecallUsual(connections);
  Judge(load, connections, slow_seconds);
  if (load.slowed >= kMostClients) {
    std::swap(load.clients[*load.slowed], load.clients[kMostClients - 1]);
    load.slowed = kMostClients - 1;
  }
  load.clients.resize(std::min(load.clients.size(), kMostClients));
  return load;
}

}  // namespace glyphd
