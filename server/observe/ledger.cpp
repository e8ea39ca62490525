#include "server/observe/ledger.h"

#include <algorithm>
#include <utility>

namespace glyphd {
namespace {

// A closed connection with less in its last step is not named, so that thousands of them show as one row.
constexpr double kLeastSecondsToName = 0.01;
// Prometheus keeps every series that it has ever seen, so they change hands only for a load that matters.
constexpr double kLeastShareToPromote = 0.05;

}  // namespace

Ledger::Ledger(std::size_t max_series) : max_series_(max_series) {
  Name({0, "NATS", ""});
  Name({kGone, "closed connections", ""});
}

void Ledger::Name(const Caller& client) {
  const Lock lock(mutex_);
  accounts_[client.id].client = client;
}

void Ledger::Close(std::uint64_t client) {
  const Lock lock(mutex_);
  if (const auto found = accounts_.find(client); found != accounts_.end()) found->second.closed = true;
}

Usage& Ledger::Fresh(std::uint64_t client, std::string_view library) {
  const auto found = fresh_.find(std::tuple(client, library));
  return found != fresh_.end() ? found->second : fresh_[Key(client, library)];
}

void Ledger::Scored(const BatchReport& batch) {
  double size = 0;
  for (const BatchReport::Share& share : batch.shares) size += static_cast<double>(share.requests);
  const Lock lock(mutex_);
  for (const BatchReport::Share& share : batch.shares) {
    Usage& usage = Fresh(share.client, batch.library);
    const auto requests = static_cast<double>(share.requests);
    if (share.first_pass) usage.requests += requests;
    if (share.first_pass) usage.batches += requests / std::max(size, 1.0);
    usage.busy_seconds += InSeconds(batch.scoring) * requests / std::max(size, 1.0);
    usage.turns += 1;
    usage.queue_seconds += InSeconds(share.queued);
  }
}

void Ledger::Answered(std::span<const Finished> questions) {
  const Lock lock(mutex_);
  for (const Finished& each : questions) Fresh(each.client, each.library).latencies.Add(each.elapsed, each.commands);
}

Ledger::Account& Ledger::AccountOf(std::uint64_t client) {
  const auto found = accounts_.find(client);
  return found != accounts_.end() ? found->second : accounts_.at(kGone);
}

void Ledger::Settle() {
  for (const auto& [key, usage] : std::exchange(fresh_, {})) {
    const auto& [client, library] = key;
    step_[key].usage += usage;
    AccountOf(client).usage += usage;
    AccountOf(client).library = library;
    latencies_ += usage.latencies;
    if (series_.size() < max_series_ || series_.contains(library)) {
      series_[library] += usage;
    } else {
      (others_ ? *others_ : others_.emplace()) += usage;
    }
  }
}

Ledger::Account Ledger::Find(std::uint64_t client) {
  const Lock lock(mutex_);
  Settle();
  return AccountOf(client);
}

Latencies Ledger::AllLatencies() {
  const Lock lock(mutex_);
  Settle();
  return latencies_;
}

void Ledger::KeepSeriesOf(std::span<const std::string> libraries) {
  const Lock lock(mutex_);
  Settle();
  std::erase_if(series_, [&](const auto& each) { return !std::ranges::binary_search(libraries, each.first); });
  if (libraries.size() <= max_series_) {  // A series that starts at zero shows its first rise too
    for (const std::string& library : libraries) series_.try_emplace(library);
  }
}

Ledger::Series Ledger::ReadSeries() {
  const Lock lock(mutex_);
  Series series = series_;
  if (others_) series[kOtherLibraries] = *others_;
  return series;
}

void Ledger::Promote(const std::map<std::string, double>& busy) {
  const auto share_of = [&busy](const auto& each) { return busy.contains(each.first) ? busy.at(each.first) : 0; };
  const Lock lock(mutex_);
  for (const auto& [library, share] : busy) {
    if (share < kLeastShareToPromote || series_.size() < max_series_ || series_.contains(library)) continue;
    if (const auto idlest = std::ranges::min_element(series_, {}, share_of); share > 2 * share_of(*idlest)) {
      series_.erase(idlest);
      series_.try_emplace(library);
    }
  }
}

std::vector<UsageRow> Ledger::EndStep(Rows queued) {
  std::vector<UsageRow> rows;
  const Lock lock(mutex_);
  Settle();
  for (const auto& [key, row] : std::exchange(step_, {})) {
    const auto& [client, library] = key;
    const Account& account = AccountOf(client);
    const bool brief = account.closed && row.usage.busy_seconds < kLeastSecondsToName;
    queued[Key(brief ? kGone : account.client.id, library)].usage += row.usage;
  }
  for (auto& [id, account] : accounts_) account.queued_records = 0;
  for (auto& [key, row] : queued) {
    Account& account = AccountOf(std::get<0>(key));
    row.client = account.client;
    row.library = std::get<1>(key);
    account.queued_records += row.queued_records;
    if (row.queued_records > 0) account.library = row.library;
    rows.push_back(std::move(row));
  }
  std::erase_if(accounts_, [](const auto& each) { return each.second.closed; });
  return rows;
}

}  // namespace glyphd
