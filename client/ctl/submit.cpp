#include "client/ctl/submit.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "client/ctl/answer_stream.h"
#include "client/ctl/id_lists.h"
#include "client/ctl/outputs.h"
#include "client/ctl/reading.h"
#include "client/ctl/summary.h"
#include "engine/model/model.h"

namespace glyphd::ctl {
namespace {

// Commands are cut so that their replies stay near this size, which keeps memory small and constant.
constexpr std::size_t kReplyBytesAimedAt = 4 * 1024 * 1024;
constexpr std::size_t kMatchesExpectedWithin = 256;

Job PlanJob(const SubmitOptions& options, const Outputs& outputs) {
  Job job{.library = options.library};
  if (options.top > 0) {
    job.mode = Mode::kTop;
    job.k = options.top;
  } else if (options.within || options.all_scores) {
    job.mode = options.within ? Mode::kWithin : Mode::kScores;
  } else if (options.learn) {
    job.mode = Mode::kLearn;
  } else if (outputs.Needs(kNeedsRival)) {
    job.k = 2;
  }
  if (outputs.Needs(kNeedsBestMatch) && job.mode != Mode::kBest && job.mode != Mode::kLearn) {
    throw UsageError("the HTML report shows the best match and its rival: leave out --top, --within and --all-scores");
  }
  return job;
}

std::size_t RecordsPerCommand(const Job& job, std::size_t most) {
  std::size_t bytes_each = sizeof(Result) * (job.mode == Mode::kWithin ? kMatchesExpectedWithin : job.k);
  if (job.mode == Mode::kScores) bytes_each += sizeof(std::uint16_t) * job.columns.size();
  return std::clamp<std::size_t>(kReplyBytesAimedAt / bytes_each, 1, most);
}

// Finds the library that questions go to, and holds the job to this version of it.
void PinLibrary(client::Channel& channel, const SubmitOptions& options, Job& job, client::Filter& filter) {
  job.description = channel.Call(client::Describe(job.library));
  filter.fingerprint = job.description.fingerprint;
  if (!options.fingerprint.empty() && options.fingerprint != filter.fingerprint) {
    throw Error(ErrorKind::kInvalid, fmt::format("library {} has the fingerprint {}, not {}", job.library,
                                                 filter.fingerprint, options.fingerprint));
  }
  if (job.mode != Mode::kScores) return;
  job.columns = filter.ids.value_or(std::vector<std::uint32_t>(filter.ids ? 0 : job.description.next_id));
  if (!filter.ids) std::iota(job.columns.begin(), job.columns.end(), 0);
}

// With the loosest bound, everything would fall into the first cluster.
void GiveLearningBounds(Chunk& chunk) {
  for (Record& record : chunk.records) {
    if (record.bound == kLoosestBound) record.bound = kDefaultLearnBound;
  }
}

// Whatever narrows or widens the question is about single glyphs, so it gets plain cuts.
bool CutsByMatching(const SubmitOptions& options, const Job& job) {
  return job.mode == Mode::kBest && !options.input.plain_cuts && !options.bound && !options.margin && !options.ids;
}

int RunJob(client::Channel& channel, SubmitOptions& options, Outputs& outputs, Console& console) {
  Job job = PlanJob(options, outputs);
  AnswerStream::Options stream_options{.filter = {.labelled = options.labelled},
                                       .distinct = options.distinct || job.mode == Mode::kBest,
                                       .margin = options.margin.value_or(kLoosestBound)};
  if (options.ids) stream_options.filter.ids = ParseIdsArgument(*options.ids);
  if (options.ids && stream_options.filter.ids->empty()) console.Warn("--ids names no id, so nothing can match");
  if (!options.learn) PinLibrary(channel, options, job, stream_options.filter);
  Summary summary(options.one_daemon ? &channel : nullptr);

  ReadOptions& reading = options.input.read;
  reading.crops = outputs.Needs(kNeedsCrops);
  reading.chunk_records = RecordsPerCommand(job, reading.chunk_records);
  stream_options.most_records = options.in_flight * reading.chunk_records;
  ReadingOpener opener(channel, job);
  const SourceOpener by_matching = [&](std::size_t number, const ReadOptions& read) {
    return opener.Open(options.input.files[number], read);
  };
  Input input(options.input, Input::Use::kRequests, console, options.bound,
              CutsByMatching(options, job) ? by_matching : SourceOpener());
  std::optional<Chunk> chunk = input.Next();
  if (input.GaveOnlyErrors()) return input.Finish();
  if (options.learn) {
    job.description = FindOrCreate(channel, job.library, options.new_library, chunk && chunk->encoded);
    if (!options.bound && Model::Parse(job.description.model)->tables != Model::Default()->tables) {
      console.Warn(fmt::format("the default bound of {} suits the default model; for this one, choose a --bound",
                               kDefaultLearnBound));
    }
  } else if (job.description.size == 0) {
    console.Warn(fmt::format("library {} is empty", job.library));
  }
  if (chunk) CheckEncoder(*chunk, job.library, job.description);

  Entries entries(channel, job);
  const bool shows_labels = outputs.Needs(kNeedsLabels);
  if (shows_labels) entries.FetchAllIfFew();
  outputs.Begin(job, entries);
  Tally tally;
  AnswerStream stream(channel, job, std::move(stream_options), [&](const Answers& answers) {
    if (shows_labels || !answers.chunk.labels.empty()) entries.FetchLabels(answers.results);
    if (const reader::Page* page = ReadPageOf(answers.chunk)) summary.AddPage(*page);
    tally.Add(answers, entries);
    outputs.Write(answers);
    console.Progress(input.Progress(), tally.requests);
  });
  for (; chunk; chunk = input.Next()) {
    CheckEncoder(*chunk, job.library, job.description);
    if (options.learn && !options.bound) GiveLearningBounds(*chunk);
    stream.Ask(std::move(*chunk));
  }
  stream.Finish();
  outputs.Commit(tally);
  summary.Tell(tally, console);
  if (options.labelled && tally.requests > 0 && tally.matched == 0) {
    console.Warn("nothing matched under --labelled: has the library been given labels, with `glyphctl relabel`?");
  }
  return input.Finish();
}

}  // namespace

int Submit(client::Channel& channel, SubmitOptions options, Console& console) {
  if (options.outputs.empty()) options.outputs.emplace_back(kStandardStream);
  for (const std::string& path : options.outputs) {
    RefuseToOverwrite(path, options.input);
    if (path == kStandardStream && isatty(STDOUT_FILENO) == 1) console.HideProgress();
  }
  Outputs outputs(options.outputs, options.format, options.input);
  try {
    return RunJob(channel, options, outputs, console);
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kChanged) throw;
    throw Error(error.Kind(), fmt::format("library {} changed during the job, so submit it again ({})", options.library,
                                          error.what()));
  }
}

}  // namespace glyphd::ctl
