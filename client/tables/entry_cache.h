// The labels and records of the entries that a job's results name, fetched as they turn up.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/tables/answers.h"
#include "glyphd/client.h"

namespace glyphd::ctl {

// Unless the job learns, fetching throws Error (kChanged) if the library is no longer the one that the job began with.
class Entries {
 public:
  Entries(client::Channel& channel, const Job& job) : channel_(channel), job_(job) {}

  // A later fetch has to wait behind the questions in flight, so a small library's labels are taken at the start.
  void FetchAllIfFew();
  void FetchLabels(std::span<const Result> results);
  // Empty for no match, and for an entry that is unlabelled or was not fetched. Lasts as long as this object.
  [[nodiscard]] std::string_view Label(std::uint32_t id) const;

  std::vector<Record> FetchRecords(std::span<const std::uint32_t> ids);

 private:
  template <class Value, class Ask>
  std::vector<Value> Fetch(std::span<const std::uint32_t> ids, Ask ask);
  void StoreLabels(std::span<const std::uint32_t> ids);

  client::Channel& channel_;
  const Job& job_;
  std::unordered_map<std::uint32_t, std::string> labels_;
  bool has_all_ = false;
};

}  // namespace glyphd::ctl
