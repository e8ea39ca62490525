#include "client/libraries/daemon_library.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "glyphd/reader.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostInCommand = 16'384;  // What fits a message on NATS

class DaemonVersion final : public Library::Version {
 public:
  DaemonVersion(client::Channel& channel, std::string name, client::Filter filter, const client::Description& found)
      : Version(found), channel_(channel), name_(std::move(name)), filter_(std::move(filter)) {
    if (filter_.fingerprint.empty()) filter_.fingerprint = found.fingerprint;
  }

  std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin, bool labelled) override {
    const client::Filter filter{filter_.ids, filter_.labelled || labelled, filter_.fingerprint};
    std::vector<std::future<std::vector<Result>>> replies;
    for (std::size_t at = 0; at < records.size(); at += kMostInCommand) {
      const auto some = records.subspan(at, std::min(kMostInCommand, records.size() - at));
      replies.push_back(channel_.Send(client::Top(name_, k, some, /*distinct=*/true, filter, margin)));
    }
    std::vector<Result> results;
    for (auto& reply : replies) std::ranges::copy(reply.get(), std::back_inserter(results));
    return results;
  }

  std::vector<Library::Entry> Entries() override {
    std::vector<Library::Entry> entries;
    for (std::uint64_t first = 0; first < next_id; first += kMostInCommand) {
      std::vector<std::uint32_t> ids(std::min<std::uint64_t>(kMostInCommand, next_id - first));
      std::iota(ids.begin(), ids.end(), first);
      auto labels_reply = channel_.Send(client::Labels(name_, ids));
      const auto records = channel_.Call(client::Records(name_, ids));
      auto labels = labels_reply.get();
      for (std::size_t at = 0; at < std::min({ids.size(), labels.size(), records.size()}); ++at) {
        if (records[at] && labels[at] && !labels[at]->empty())
          entries.push_back({ids[at], *records[at], std::move(*labels[at])});
      }
    }
    return entries;
  }

  Library::Notes ReadNotes(std::string_view prefix) override {
    return channel_.Call(client::Notes(name_, prefix, filter_.fingerprint));
  }

 private:
  client::Channel& channel_;
  std::string name_;
  client::Filter filter_;
};

}  // namespace

std::unique_ptr<Library::Version> DaemonLibrary::Pin() {
  if (prepare_) std::exchange(prepare_, {})();
  return std::make_unique<DaemonVersion>(channel_, name_, filter_, channel_.Call(client::Describe(name_)));
}

std::unique_ptr<Library> LibraryOf(client::Channel& channel, std::string name, std::string fingerprint) {
  return std::make_unique<DaemonLibrary>(channel, std::move(name),
                                         client::Filter{.fingerprint = std::move(fingerprint)});
}

}  // namespace glyphd::reader
