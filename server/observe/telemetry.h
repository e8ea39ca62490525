// What the daemon counts about itself.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "engine/batching/options.h"
#include "glyphd/error.h"

namespace glyphd {

class History;
struct Instruments;

// Every member is safe from any thread. Record per batch or per read, never per record.
class Telemetry {
 public:
  Telemetry();
  ~Telemetry();
  Telemetry(const Telemetry&) = delete;
  Telemetry& operator=(const Telemetry&) = delete;

  void RecordBatch(const BatchReport& batch);
  // `commands` questions have their replies, `elapsed` after the read that brought them.
  void RecordAnswered(std::size_t commands, std::chrono::nanoseconds elapsed);
  // `count` error replies of this kind were sent.
  void RecordError(ErrorKind kind, std::size_t count = 1);
  void RecordConnectionOpened();
  void RecordConnectionClosed();
  // A connection was turned away, and never counted as opened.
  void RecordConnectionRefused();

  // The totals and the last seconds' rates as "key:value\r\n" lines, for INFO.
  [[nodiscard]] std::string Info() const;

  // Closes one step of the history. Call it once a second.
  void Sample(std::size_t queued_records);
  [[nodiscard]] const History& GetHistory() const { return *history_; }
  [[nodiscard]] const Instruments& GetInstruments() const { return *instruments_; }

 private:
  std::unique_ptr<Instruments> instruments_;
  std::unique_ptr<History> history_;
};

}  // namespace glyphd
