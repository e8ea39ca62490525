#include "client/ctl/summary.h"

#include <fmt/core.h>

#include "ocr/base/quoting.h"
#include "ocr/page/parts.h"

namespace glyphd::ctl {
namespace {

constexpr std::size_t kToldConfusions = 8;

using FutureInfo = std::future<std::map<std::string, std::string>>;

FutureInfo AskInfo(client::Channel* daemon) { return daemon != nullptr ? daemon->Send(client::Info()) : FutureInfo(); }

std::optional<std::uint64_t> BatchesSoFar(FutureInfo info) try {
  if (!info.valid()) return std::nullopt;
  return std::stoull(info.get().at("batches_total"));
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace

Summary::Summary(client::Channel* daemon) : daemon_(daemon), info_before_(AskInfo(daemon)) {}

void Summary::AddPage(const reader::Page& page) {
  const std::size_t characters = reader::CharactersOf(page).size();
  ++pages_;
  characters_ += characters;
  confidence_sum_ += page.confidence * static_cast<double>(characters);
  if (!page.checked) return;
  ++checked_pages_;
  checked_.errors += page.checked->errors;
  checked_.length += page.checked->length;
  checked_.extra += page.checked->extra;
  checked_.missing += page.checked->missing;
}

void Summary::TellOfPages(double seconds, Console& console) const {
  std::string line =
      fmt::format("Read {} in {:.3f} s: {}", Counted(pages_, "page"), seconds, Counted(characters_, "character"));
  if (characters_ > 0) {
    line +=
        fmt::format(", with a mean confidence of {:.1f}%", 100 * confidence_sum_ / static_cast<double>(characters_));
  }
  console.Tell(line);
  if (checked_pages_ == 0) return;
  console.Tell(fmt::format("Error rate: {:.2f}%, {} in {} on {} with a transcription",
                           100.0 * static_cast<double>(checked_.errors) / static_cast<double>(checked_.length),
                           Counted(checked_.errors, "error"), Counted(checked_.length, "character"),
                           Counted(checked_pages_, "page")));
  if (checked_.extra + checked_.missing == 0) return;
  console.Tell(fmt::format("Of those, {} are in lines that the transcription lacks, and {} in lines that were not read",
                           checked_.extra, checked_.missing));
}

void Summary::Tell(const Tally& tally, Console& console) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (pages_ > 0) TellOfPages(seconds, console);
  if (pages_ > 0 && tally.requests == characters_) return;
  const auto before = BatchesSoFar(std::move(info_before_));
  const auto after = BatchesSoFar(AskInfo(daemon_));
  std::string line = fmt::format("{} in {:.3f} s, {:.0f} a second", Counted(tally.requests, "request"), seconds,
                                 static_cast<double>(tally.requests) / seconds);
  if (before && after && *after >= *before) line += ", " + Counted(*after - *before, "batch", "batches");
  line += fmt::format("; {} matched", tally.matched);
  if (tally.added > 0) line += fmt::format(", {} added to the library", tally.added);
  console.Tell(line);

  if (tally.judged == 0) return;
  console.Tell(fmt::format("Accuracy: {:.2f}%, {} right of {} with a label",
                           100.0 * static_cast<double>(tally.right) / static_cast<double>(tally.judged), tally.right,
                           tally.judged));
  if (tally.right < tally.judged) console.Tell("Commonest confusions:");
  for (const Confusion& each : tally.Confusions(kToldConfusions)) {
    console.Tell(fmt::format("{:8}  {} read as {}", each.count, JsonString(each.expected),
                             each.found.empty() ? "nothing" : JsonString(each.found)));
  }
}

}  // namespace glyphd::ctl
