#include "client/ctl/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace glyphd::ctl {
namespace {

// ADD commands under way. Those that reach the daemon together share a commit.
class Additions {
 public:
  void Send(client::Channel& channel, const std::string& library, const Chunk& chunk) {
    pending_.push_back({channel.Send(client::Add(library, chunk.records, chunk.labels)), chunk.records.size(),
                        chunk.labels.size() - std::ranges::count(chunk.labels, "")});
    pending_records_ += chunk.records.size();
    while (pending_.size() > kMostCommands || pending_records_ > kMostRecords) SettleOldest();
  }

  void SettleAll() {
    while (!pending_.empty()) SettleOldest();
  }

  std::uint64_t added = 0;
  std::uint64_t labelled = 0;
  std::uint32_t first_id = 0;
  std::uint32_t last_id = 0;
  std::exception_ptr failure;  // The first

 private:
  static constexpr std::size_t kMostCommands = 1024;
  static constexpr std::size_t kMostRecords = 65536;

  struct Pending {
    std::future<std::uint32_t> first_id;
    std::size_t records;
    std::size_t labelled;
  };

  void SettleOldest() {
    Pending oldest = std::move(pending_.front());
    pending_.pop_front();
    pending_records_ -= oldest.records;
    try {
      const std::uint32_t id = oldest.first_id.get();
      if (added == 0) first_id = id;
      last_id = id + oldest.records - 1;
      added += oldest.records;
      labelled += oldest.labelled;
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }

  std::deque<Pending> pending_;
  std::size_t pending_records_ = 0;
};

}  // namespace

int Import(client::Channel& channel, const ImportOptions& options, Console& console) {
  Input input(options.input, Input::Use::kEntries, console);
  std::optional<Chunk> chunk = input.Next();
  if (input.GaveOnlyErrors()) return input.Finish();
  const auto description = FindOrCreate(channel, options.library, options.new_library, chunk && chunk->encoded);

  Additions additions;
  try {
    for (bool warned = false; chunk && !additions.failure; chunk = input.Next()) {
      CheckEncoder(*chunk, options.library, description);
      if (chunk->encoded && description.encoder.empty() && !std::exchange(warned, true)) {
        console.Warn(fmt::format("library {} names no encoder, so nothing shows that its other entries go with images",
                                 options.library));
      }
      additions.Send(channel, options.library, *chunk);
      console.Progress(input.Progress(), additions.added);
    }
  } catch (const Error&) {
    additions.failure = std::current_exception();
  }
  additions.SettleAll();

  const int status = input.Finish();
  console.HideProgress();
  if (additions.added > 0 || !additions.failure) {
    const std::string ids =
        fmt::format(" ({} labelled), ids {}-{}", additions.labelled, additions.first_id, additions.last_id);
    fmt::print("{}: added {}{}\n", options.library, Counted(additions.added, "entry", "entries"),
               additions.added > 0 ? ids : "");
  }
  if (additions.failure) std::rethrow_exception(additions.failure);
  return status;
}

}  // namespace glyphd::ctl
