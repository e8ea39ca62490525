#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "client/ctl/id_lists.h"
#include "client/ctl/verbs.h"

namespace glyphd::ctl {
namespace {

using NewLabels = std::span<const NewLabel>;

// What one RELABEL may hold.
class RelabelRoom {
 public:
  // Asks the daemon only if there is more than its smallest limits allow.
  RelabelRoom(client::Channel& channel, NewLabels labels) {
    if (Fitting(labels) == labels.size()) return;
    const auto setting = [&](std::string_view name) {
      return std::stoull(channel.Call(client::Raw({"CONFIG", "GET", name})).items.at(1).text);
    };
    words_ = setting("max_arguments");
    bytes_ = setting("max_frame");
  }

  // How many from the start; at least one, if there are any.
  [[nodiscard]] std::size_t Fitting(NewLabels labels) const {
    constexpr std::size_t kCommandBytes = 128;  // Its name, the library's, and their framing
    constexpr std::size_t kPairBytes = 25;      // An id, and the framing of it and its label
    std::size_t count = 0;
    for (std::size_t bytes = kCommandBytes; count < std::min(labels.size(), words_ / 2 - 1); ++count) {
      bytes += kPairBytes + labels[count].label.size();
      if (bytes > bytes_ && count > 0) break;
    }
    return count;
  }

 private:
  std::size_t words_ = 16;
  std::size_t bytes_ = 1024;
};

// Those that differ from the library's. Throws what the daemon would have thrown for the whole.
std::vector<NewLabel> ChangedLabels(client::Channel& channel, const std::string& library, std::vector<NewLabel> labels,
                                    const RelabelRoom& room) {
  constexpr std::size_t kIdsPerCall = 16384;
  std::vector<NewLabel> changed;
  for (std::span rest(labels); !rest.empty();) {
    const std::span part = rest.first(room.Fitting(rest.first(std::min(rest.size(), kIdsPerCall))));
    rest = rest.subspan(part.size());
    std::vector<std::uint32_t> ids(part.size());
    std::ranges::transform(part, ids.begin(), &NewLabel::id);
    const auto stored = channel.Call(client::Labels(library, ids));
    for (std::size_t at = 0; at < part.size(); ++at) {
      if (!stored.at(at)) {
        throw Error(ErrorKind::kInvalid,
                    fmt::format("library {} has no entry {}, so nothing was relabelled", library, part[at].id));
      }
      if (*stored[at] != part[at].label) changed.push_back(std::move(part[at]));
    }
  }
  return changed;
}

void SendLabels(client::Channel& channel, const std::string& library, NewLabels labels, const RelabelRoom& room) {
  for (NewLabels rest = labels; !rest.empty();) {
    std::map<std::uint32_t, std::string> part;
    for (const NewLabel& each : rest.first(room.Fitting(rest))) part.emplace_hint(part.end(), each.id, each.label);
    try {
      channel.Call(client::Relabel(library, part));
    } catch (const Error& error) {
      if (rest.size() == labels.size()) throw;
      throw Error(error.Kind(),
                  fmt::format("{}; the ids below {} were relabelled, and running this again does the rest",
                              error.what(), rest[0].id));
    }
    rest = rest.subspan(part.size());
  }
}

}  // namespace

void Relabel(client::Channel& channel, const std::string& library, const std::vector<std::string>& arguments) {
  std::vector<NewLabel> labels = ParseLabelsArguments(arguments);
  const std::size_t count = labels.size();
  if (count == 0) throw Error(ErrorKind::kInvalid, arguments[0] + " holds no ids and labels");
  const RelabelRoom room(channel, labels);
  if (room.Fitting(labels) < count) labels = ChangedLabels(channel, library, std::move(labels), room);
  SendLabels(channel, library, labels, room);
  fmt::print("{}: relabelled {}\n", library, Counted(count, "entry", "entries"));
}

}  // namespace glyphd::ctl
