#include "client/ctl/input.h"

#include <fmt/core.h>

#include <algorithm>

#include "ocr/base/parallel.h"

namespace glyphd::ctl {

Input::Input(const Plan& plan, Console& console, std::size_t chunk_records, bool codes)
    : plan_(plan), console_(console), chunk_records_(chunk_records), options_(plan.read) {
  options_.codes = codes;
  options_.task_rows = chunk_records * (1 + 1023 / chunk_records);
}

void Input::ForEach(const TakeChunk& take, const TakePages& take_pages) {
  const std::vector<InputFile>& inputs = plan_.inputs;
  const auto way = [&](std::size_t at) { return std::pair(inputs[at].kind == InputKind::kPages, inputs[at].teaches); };
  for (std::size_t first = 0, end = 0; first < inputs.size(); first = end) {
    std::vector<reader::Input> files;
    while (end < inputs.size() && way(end) == way(first)) files.push_back({inputs[end++].path});
    options_.progress = [=, this](double share) { progress_ = (first + share * (end - first)) / plan_.inputs.size(); };
    if (inputs[first].kind != InputKind::kPages) {
      ReadRecords(first, end, take);
    } else {
      take_pages ? take_pages(files, inputs[first].teaches) : CutPages(files, take);
    }
  }
}

void Input::CutPages(const std::vector<reader::Input>& files, const TakeChunk& take) {
  const auto hand_over = [&](const reader::Page& page) {
    if (Report(page)) HandOver(ChunkOf(page), take);
  };
  reader::Read(files, hand_over, options_);
}

void Input::ReadRecords(std::size_t first, std::size_t end, const TakeChunk& take) {
  struct Done {
    Chunk chunk;
    bool starts_input;
    double progress;
  };
  InOrder<Done> chunks(options_.threads, [&](Done done) {
    Chunk& chunk = done.chunk;
    progress_ = done.progress;
    if (done.starts_input) last_source_.clear();
    for (const std::string& warning : chunk.warnings) console_.Warn(chunk.source + ": " + warning);
    if (!chunk.error.empty()) Fail(chunk.source + ": " + chunk.error);
    gave_something_ = gave_something_ || !chunk.records.empty();
    HandOver(std::move(chunk), take);
  });
  for (std::size_t number = first; number < end; ++number) {
    const InputFile& input = plan_.inputs[number];
    std::vector<ChunkTask> tasks;
    try {
      if (!input.kind) throw Error(ErrorKind::kInvalid, input.error);
      tasks = TasksOf(input.path, *input.kind, options_);
    } catch (const std::exception& error) {
      tasks = {{input.path, [cause = std::string(error.what())] { return Chunk{.error = cause}; }}};
    }
    for (std::size_t at = 0; at < tasks.size(); ++at) {
      const double progress = (number + (at + 1.0) / tasks.size()) / plan_.inputs.size();
      chunks.Add([task = std::move(tasks[at]), at, progress] {
        Done done{{}, at == 0, progress};
        try {
          done.chunk = task.run();
        } catch (const std::exception& error) {
          done.chunk.error = error.what();
        }
        done.chunk.source = task.file.string();
        return done;
      });
    }
  }
  chunks.Finish();
}

void Input::HandOver(Chunk chunk, const TakeChunk& take) {
  if (std::exchange(last_source_, chunk.source) != chunk.source) glyphs_of_source_ = 0;
  chunk.first = std::exchange(glyphs_of_source_, glyphs_of_source_ + chunk.records.size());
  if (chunk.records.empty()) return;
  if (plan_.ignore_labels) chunk.labels.clear();
  if (plan_.bound || plan_.learn) {
    // With the loosest bound, --learn would put everything into the first cluster.
    for (Record& each : chunk.records)
      each.bound = plan_.bound.value_or(each.bound == kLoosestBound ? kDefaultLearnBound : each.bound);
  }
  WarnOfZeros(chunk);
  std::vector<Chunk> later;
  while (chunk.records.size() > chunk_records_) {
    later.push_back(SplitOff(chunk, (chunk.records.size() - 1) / chunk_records_ * chunk_records_));
  }
  take(std::move(chunk));
  for (; !later.empty(); later.pop_back()) take(std::move(later.back()));
}

void Input::Fail(const std::string& message) {
  console_.Complain(message);
  ++failures_;
}

// Records that become entries need no bound or limit.
void Input::WarnOfZeros(const Chunk& chunk) {
  if (chunk.source == warned_source_) return;
  const bool requests = plan_.verb != Verb::kImport;
  const auto zero = std::ranges::find_if(chunk.records, [&](const Record& record) {
    return record.classes == 0 || (requests && (record.limit == 0 || (record.bound == 0 && !plan_.bound)));
  });
  if (zero == chunk.records.end()) return;
  std::string fields = zero->classes == 0 ? ", classes (all: 0xFFFF)" : "";
  if (requests && zero->bound == 0 && !plan_.bound) fields += ", bound (the loosest: 0xFFFF)";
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
