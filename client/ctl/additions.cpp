#include "client/ctl/additions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "client/ctl/input.h"

namespace glyphd::ctl {
namespace {

// Such a page takes the place of what it gave before.
bool IsLabelledPage(const Chunk& chunk) { return chunk.digest != 0 && !chunk.labels.empty(); }

std::size_t CountLabelled(std::span<const std::string> labels) {
  return labels.size() - std::ranges::count(labels, "");
}

}  // namespace

void ImportTotals::CountAdded(std::uint32_t id, std::size_t count, std::size_t with_labels) {
  if (count == 0) return;
  if (added == 0) first_id = id;
  last_id = id + count - 1;
  added += count;
  labelled += with_labels;
}

Additions::Additions(reader::Library& library, reader::PageStore& store, ImportTotals& totals,
                     std::size_t most_in_command, std::uint64_t skipped)
    : library_(library),
      store_(store),
      totals_(totals),
      most_in_command_(most_in_command),
      to_skip_(skipped),
      done_(skipped) {}

void Additions::Add(Chunk chunk) {
  const std::size_t skipped = std::min<std::uint64_t>(to_skip_, chunk.records.size());
  to_skip_ -= skipped;
  if (skipped == chunk.records.size()) return;
  if (skipped > 0) chunk = SplitOff(chunk, skipped);
  if (!waiting_.empty() && (waiting_records_ + chunk.records.size() > most_in_command_ ||
                            IsLabelledPage(chunk) != IsLabelledPage(waiting_.front()))) {
    Flush();
  }
  waiting_records_ += chunk.records.size();
  waiting_.push_back(std::move(chunk));
}

void Additions::Flush() {
  if (waiting_.empty()) return;
  if (IsLabelledPage(waiting_.front())) {
    std::vector<reader::PageEntries> pages(waiting_.size());
    std::ranges::transform(waiting_, pages.begin(), reader::EntriesOfBoxes);
    store_.Replace(pages);
    for (const reader::PageEntries& page : pages) {
      totals_.CountAdded(page.note.first_id, page.records.size(), CountLabelled(page.labels));
      totals_.replaced += page.removed;
    }
  } else {
    std::vector<Record> records;
    std::vector<std::string> labels;
    for (const Chunk& chunk : waiting_) {
      if (!chunk.labels.empty()) labels.resize(records.size());
      records.insert(records.end(), chunk.records.begin(), chunk.records.end());
      labels.insert(labels.end(), chunk.labels.begin(), chunk.labels.end());
    }
    if (!labels.empty()) labels.resize(records.size());
    totals_.CountAdded(library_.Add(records, labels), records.size(), CountLabelled(labels));
  }
  done_ += std::exchange(waiting_records_, 0);
  waiting_.clear();
}

std::string Additions::WhereToResume() const {
  if (waiting_.empty() || done_ == 0) return "";
  return fmt::format(
      "stopped at glyph {} of {}, counting from 0: to go on from there, repeat the command with --skip {}",
      waiting_.front().first, waiting_.front().source, done_);
}

}  // namespace glyphd::ctl
