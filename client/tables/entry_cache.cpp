#include "client/tables/entry_cache.h"

#include <algorithm>
#include <numeric>

namespace glyphd::ctl {
namespace {

constexpr std::size_t kIdsPerFetch = 8192;

}  // namespace

template <class Value, class Ask>
std::vector<Value> Entries::Fetch(std::span<const std::uint32_t> ids, Ask ask) {
  std::vector<Value> values;
  for (std::size_t at = 0; at < ids.size(); at += kIdsPerFetch) {
    auto fetched = channel_.Send(ask(job_.library, ids.subspan(at, std::min(kIdsPerFetch, ids.size() - at))));
    if (job_.mode != Mode::kLearn &&
        channel_.Call(client::Describe(job_.library)).fingerprint != job_.description.fingerprint) {
      throw Error(ErrorKind::kChanged, "its fingerprint is no longer " + job_.description.fingerprint);
    }
    for (auto& value : fetched.get()) values.push_back(std::move(value).value_or(Value()));
  }
  values.resize(ids.size());
  return values;
}

void Entries::StoreLabels(std::span<const std::uint32_t> ids) {
  std::vector<std::string> labels = Fetch<std::string>(ids, client::Labels);
  for (std::size_t i = 0; i < ids.size(); ++i) labels_[ids[i]] = std::move(labels[i]);
}

void Entries::FetchAllIfFew() {
  if (job_.description.next_id > 2 * kIdsPerFetch) return;
  std::vector<std::uint32_t> ids(job_.description.next_id);
  std::iota(ids.begin(), ids.end(), 0);
  StoreLabels(ids);
  has_all_ = job_.mode != Mode::kLearn;
}

void Entries::FetchLabels(std::span<const Result> results) {
  if (has_all_) return;
  std::vector<std::uint32_t> missing;
  for (const Result& result : results) {
    if (result.Matched() && labels_.try_emplace(result.id).second) missing.push_back(result.id);
  }
  StoreLabels(missing);
}

std::string_view Entries::Label(std::uint32_t id) const {
  const auto found = labels_.find(id);
  return found == labels_.end() ? std::string_view() : found->second;
}

std::vector<Record> Entries::FetchRecords(std::span<const std::uint32_t> ids) {
  return Fetch<Record>(ids, client::Records);
}

}  // namespace glyphd::ctl
