// The accounts of clients and libraries.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "engine/batching/options.h"
#include "engine/model/mutex.h"
#include "server/observe/telemetry.h"
#include "server/observe/usage.h"

namespace glyphd {

// Safe from any thread. Recording is one look-up; the sums are made when somebody reads them.
class Ledger {
 public:
  using Key = std::tuple<std::uint64_t, std::string>;  // A client and a library
  using Rows = std::map<Key, UsageRow, std::less<>>;
  using Series = std::map<std::string, Usage>;

  static constexpr std::uint64_t kGone = 0x7FFFFFFF'FFFFFFFF;  // Stands for the brief connections that have closed
  static constexpr const char* kOtherLibraries = "(other)";    // No library can have this name

  struct Account {
    Caller client;
    Usage usage;
    std::string library;  // One that it has used lately
    double queued_records = 0;
    bool closed = false;
  };

  explicit Ledger(std::size_t max_series);

  // Opens an account, or renames it.
  void Name(const Caller& client);
  void Close(std::uint64_t client);
  void Scored(const BatchReport& batch);
  void Answered(std::span<const Finished> questions);

  // For an unknown client, the account of kGone.
  Account Find(std::uint64_t client);
  Latencies AllLatencies();
  // Frees the series of all libraries but these, which are sorted.
  void KeepSeriesOf(std::span<const std::string> libraries);
  // The totals of at most max_series libraries, and of all others as kOtherLibraries.
  Series ReadSeries();
  // Lets a busy library that has no series take that of a much less busy one. `busy` is each one's share of the device.
  void Promote(const std::map<std::string, double>& busy);
  // Adds the usage since the last call to `queued`, names the clients, and forgets those that have closed.
  std::vector<UsageRow> EndStep(Rows queued);

 private:
  Usage& Fresh(std::uint64_t client, std::string_view library) REQUIRES(mutex_);
  Account& AccountOf(std::uint64_t client) REQUIRES(mutex_);
  void Settle() REQUIRES(mutex_);

  const std::size_t max_series_;
  Mutex mutex_;
  std::map<Key, Usage, std::less<>> fresh_ GUARDED_BY(mutex_);  // Not yet in any of the following
  Rows step_ GUARDED_BY(mutex_);
  std::map<std::uint64_t, Account> accounts_ GUARDED_BY(mutex_);
  Series series_ GUARDED_BY(mutex_);
  std::optional<Usage> others_ GUARDED_BY(mutex_);
  Latencies latencies_ GUARDED_BY(mutex_);
};

}  // namespace glyphd
