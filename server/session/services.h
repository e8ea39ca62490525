// What sessions need from the rest of the daemon.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/batching/scheduler.h"
#include "engine/store/catalog.h"

namespace glyphd {

// No member waits for the device or the disk. Those named as in Catalog, Scheduler and Telemetry behave as they do.
class Services {
 public:
  Services() = default;
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  virtual ~Services() = default;

  [[nodiscard]] virtual std::shared_ptr<const Snapshot> Get(std::string_view library) const = 0;
  [[nodiscard]] virtual std::vector<std::string> Names() const = 0;
  // Logs the change, with the client's address, once it has taken effect. `command` is a literal.
  virtual void Submit(Change change, std::string_view command, const std::string& address) = 0;

  virtual std::optional<Job::Outcome> TryNow(const Job& job) = 0;
  virtual void Submit(Job job) = 0;
  [[nodiscard]] virtual bool Full() const = 0;
  virtual void WhenRoom(std::function<void()> wake) = 0;

  // The kernel variant that scores this model.
  [[nodiscard]] virtual std::string Variant(const Model& model) const = 0;
  // "name:value\r\n" lines, for INFO.
  [[nodiscard]] virtual std::string Info() const = 0;
  virtual void RecordAnswered(std::size_t commands, std::chrono::nanoseconds elapsed) = 0;
  virtual void RecordError(ErrorKind kind, std::size_t count) = 0;
};

}  // namespace glyphd
