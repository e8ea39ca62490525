// A library of a daemon, or of the workers on a queue, for the reader.
#include "glyphd/client.h"

#include <algorithm>
#include <numeric>

#include "glyphd/reader.h"

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostInCommand = 16'384;  // What fits a message on NATS

class ChannelLibrary final : public Library {
 public:
  ChannelLibrary(client::Channel& channel, std::string name, std::string fingerprint)
      : channel_(channel), name_(std::move(name)), filter_{.labelled = true, .fingerprint = std::move(fingerprint)} {}

  std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin) override {
    std::vector<std::future<std::vector<Result>>> replies;
    for (std::size_t at = 0; at < records.size(); at += kMostInCommand) {
      const auto some = records.subspan(at, std::min(kMostInCommand, records.size() - at));
      replies.push_back(channel_.Send(client::Top(name_, k, some, /*distinct=*/true, filter_, margin)));
    }
    std::vector<Result> results;
    for (auto& reply : replies) std::ranges::copy(reply.get(), std::back_inserter(results));
    return results;
  }

  std::vector<Entry> Entries() override {
    std::vector<Entry> entries;
    const std::uint64_t end = channel_.Call(client::Describe(name_)).next_id;
    for (std::uint64_t first = 0; first < end; first += kMostInCommand) {
      std::vector<std::uint32_t> ids(std::min<std::uint64_t>(kMostInCommand, end - first));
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

  std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels) override {
    return channel_.Call(client::Add(name_, records, labels));
  }
  void Remove(std::span<const std::uint32_t> ids) override { channel_.Call(client::Remove(name_, ids)); }
  Notes ReadNotes(std::string_view prefix) override {
    return channel_.Call(client::Notes(name_, prefix, filter_.fingerprint));
  }
  void WriteNotes(const Notes& notes) override { channel_.Call(client::Annotate(name_, notes)); }

 private:
  client::Channel& channel_;
  std::string name_;
  client::Filter filter_;
};

}  // namespace

std::unique_ptr<Library> LibraryOf(client::Channel& channel, std::string name, std::string fingerprint) {
  return std::make_unique<ChannelLibrary>(channel, std::move(name), std::move(fingerprint));
}

}  // namespace glyphd::reader
