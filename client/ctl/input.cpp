#include "client/ctl/input.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "glyphd/error.h"

namespace glyphd::ctl {
namespace {

template <class Item>
std::vector<Item> TakeTail(std::vector<Item>& items, std::size_t at) {
  if (items.empty()) return {};
  std::vector<Item> tail(std::move_iterator(items.begin() + at), std::move_iterator(items.end()));
  items.resize(at);
  return tail;
}

Reader OpenReader(const InputOptions& options, SourceOpener open) try {
  return Reader({options.files.begin(), options.files.end()}, options.read, std::move(open));
} catch (const Error& error) {
  throw UsageError(error.what());
}

}  // namespace

Chunk SplitOff(Chunk& chunk, std::size_t at) {
  return {.source = chunk.source,
          .first = chunk.first + at,
          .page = chunk.page,
          .page_width = chunk.page_width,
          .page_height = chunk.page_height,
          .quarter_turns = chunk.quarter_turns,
          .encoded = chunk.encoded,
          .records = TakeTail(chunk.records, at),
          .places = TakeTail(chunk.places, at),
          .labels = TakeTail(chunk.labels, at),
          .crops = TakeTail(chunk.crops, at)};
}

Input::Input(const InputOptions& options, Use use, Console& console, std::optional<std::uint16_t> bound,
             SourceOpener open)
    : reader_(OpenReader(options, std::move(open))),
      console_(console),
      use_(use),
      bound_(bound),
      ignore_labels_(options.ignore_labels),
      chunk_records_(options.read.chunk_records) {}

std::optional<Chunk> Input::Next() {
  while (ready_.empty()) {
    std::optional<Chunk> chunk = reader_.Next();
    if (!chunk) return std::nullopt;
    Admit(std::move(*chunk));
  }
  Chunk next = std::move(ready_.front());
  ready_.pop_front();
  return next;
}

void Input::Admit(Chunk chunk) {
  for (const std::string& warning : chunk.warnings) console_.Warn(warning);
  if (!chunk.error.empty()) {
    console_.Complain(chunk.error);
    ++failures_;
  }
  set_aside_ += chunk.set_aside;
  gave_something_ = gave_something_ || !chunk.records.empty() || chunk.made.has_value();
  if (ignore_labels_) chunk.labels.clear();
  if (bound_) {
    for (Record& record : chunk.records) record.bound = *bound_;
  }
  WarnOfZeros(chunk);

  const bool whole = chunk.made.has_value() || (use_ == Use::kEntries && chunk.digest != 0);
  while (!whole && chunk.records.size() > chunk_records_) {
    ready_.push_front(SplitOff(chunk, (chunk.records.size() - 1) / chunk_records_ * chunk_records_));
  }
  const bool page_to_show = use_ == Use::kRequests && chunk.page_width > 0 && chunk.error.empty();
  if (!chunk.records.empty() || chunk.made.has_value() || page_to_show) ready_.push_front(std::move(chunk));
}

void Input::WarnOfZeros(const Chunk& chunk) {
  if (chunk.source == warned_source_) return;
  const bool requests = use_ == Use::kRequests;
  const auto zero = std::ranges::find_if(chunk.records, [&](const Record& record) {
    return record.classes == 0 || (requests && (record.limit == 0 || (record.bound == 0 && !bound_)));
  });
  if (zero == chunk.records.end()) return;
  std::string fields = zero->classes == 0 ? ", classes (all: 0xFFFF)" : "";
  if (requests && zero->bound == 0 && !bound_) fields += ", bound (the loosest: 0xFFFF)";
  if (requests && zero->limit == 0) fields += ", limit (none: 0xFFFFFFFF)";
  console_.Warn(fmt::format("{}: record {}, and perhaps others, can match nothing: it has zero for {}", chunk.source,
                            chunk.first + (zero - chunk.records.begin()), fields.substr(2)));
  warned_source_ = chunk.source;
}

int Input::Finish() {
  if (set_aside_.specks + set_aside_.rules + set_aside_.margins + set_aside_.oversize > 0) {
    console_.Tell(fmt::format("Set aside: {}, {}, {}, {}", Counted(set_aside_.specks, "speck"),
                              Counted(set_aside_.rules, "rule"), Counted(set_aside_.margins, "black margin"),
                              Counted(set_aside_.oversize, "oversize component")));
  }
  if (failures_ == 0) return kSuccess;
  if (gave_something_) console_.Complain(Counted(failures_, "input") + " could not be read; the rest is done");
  return kFailure;
}

}  // namespace glyphd::ctl
