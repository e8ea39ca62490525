// What the daemon counts about itself.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "engine/batching/options.h"
#include "glyphd/error.h"

namespace glyphd {

class Engine;
class History;
class Ledger;
class SlowLog;
struct Instruments;
struct Load;

// A command that has its reply; or several like ones that were answered together.
struct Finished {
  std::uint64_t client = 0;
  std::string_view command;
  std::string_view library;  // Empty unless it is known to be a library's name, so that no stray argument is kept
  std::size_t commands = 1;
  std::size_t records = 0;
  std::chrono::nanoseconds elapsed{};  // Since the read that brought it
};

// Every member is safe from any thread. Record per batch or per read, never per record. Without memory, a record is
// lost rather than an exception thrown.
class Telemetry {
 public:
  // /metrics names at most this many libraries.
  explicit Telemetry(std::size_t max_metric_libraries);
  ~Telemetry();
  Telemetry(const Telemetry&) = delete;
  Telemetry& operator=(const Telemetry&) = delete;

  void RecordBatch(const BatchReport& batch);
  // For the questions of one batch, whose latency is counted.
  void RecordAnswered(std::span<const Finished> questions);
  // For any other command, which is only looked at for the slow log.
  void RecordIfSlow(const Finished& command);
  void SetSlowCommand(std::chrono::nanoseconds threshold) { slow_command_ = threshold; }
  // `count` error replies of this kind were sent.
  void RecordError(ErrorKind kind, std::size_t count = 1);
  void RecordConnectionOpened(std::uint64_t client, const std::string& address);
  void RecordName(std::uint64_t client, const std::string& address, const std::string& name);
  void RecordConnectionClosed(std::uint64_t client);
  // A connection was turned away, and never counted as opened.
  void RecordConnectionRefused();

  // The totals and the last seconds' rates as "key:value\r\n" lines, for INFO.
  [[nodiscard]] std::string Info() const;

  // Closes one step of the history. Call it once a second, from one thread.
  void Sample(const Engine& engine);
  // As of the last Sample.
  [[nodiscard]] std::shared_ptr<const Load> RecentLoad() const;
  [[nodiscard]] const History& GetHistory() const;
  [[nodiscard]] const Instruments& GetInstruments() const;
  [[nodiscard]] Ledger& GetLedger();
  [[nodiscard]] SlowLog& GetSlowLog();

 private:
  struct State;

  std::unique_ptr<State> state_;
  std::atomic<std::chrono::nanoseconds> slow_command_ = std::chrono::nanoseconds::max();
};

}  // namespace glyphd
