#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <numeric>

#include "client/ctl/answer_stream.h"
#include "client/ctl/id_lists.h"
#include "client/ctl/input.h"
#include "client/ctl/library_setup.h"
#include "client/ctl/summary.h"
#include "client/ctl/verbs.h"
#include "client/libraries/daemon_library.h"
#include "engine/model/model.h"
#include "ocr/base/files.h"
#include "ocr/page/parts.h"

namespace glyphd::ctl {
namespace {

// Commands are cut so that their replies stay near a size which keeps memory small and constant.
std::size_t RecordsPerCommand(const Job& job, std::size_t most) {
  constexpr std::size_t kReplyBytesAimedAt = 4 * 1024 * 1024;
  constexpr std::size_t kMatchesExpectedWithin = 256;
  std::size_t bytes_each = sizeof(Result) * (job.mode == Mode::kWithin ? kMatchesExpectedWithin : job.k);
  if (job.mode == Mode::kScores) bytes_each += sizeof(std::uint16_t) * job.columns.size();
  return std::clamp<std::size_t>(kReplyBytesAimedAt / bytes_each, 1, most);
}

// Unless it learns, the job is held to the version of the library that it finds.
Job BeginJob(client::Channel& channel, const Plan& plan, Console& console) {
  Job job{.library = plan.library, .mode = plan.mode, .k = plan.top > 0 ? plan.top : 1};
  if (job.mode == Mode::kBest && plan.Needs(kNeedsRival)) job.k = 2;
  job.distinct = plan.distinct || job.mode == Mode::kBest;
  job.margin = plan.margin.value_or(kLoosestBound);
  if (plan.learn && !plan.bound && HoldsCodes(channel, plan)) {
    throw UsageError("--learn needs a --bound for binary codes: one more than the bits in which a match may differ");
  }
  if (plan.learn) return job;
  job.description = channel.Call(client::Describe(job.library));
  job.filter = {.labelled = plan.labelled, .fingerprint = job.description.fingerprint};
  if (plan.ids) job.filter.ids = ParseIdsArgument(*plan.ids);
  if (plan.ids && job.filter.ids->empty()) console.Warn("--ids names no id, so nothing can match");
  if (job.description.size == 0) console.Warn(fmt::format("library {} is empty", job.library));
  if (!plan.fingerprint.empty() && plan.fingerprint != job.filter.fingerprint) {
    RefuseInput("library {} has the fingerprint {}, not {}", job.library, job.filter.fingerprint, plan.fingerprint);
  }
  if (job.mode != Mode::kScores) return job;
  job.columns = job.filter.ids.value_or(std::vector<std::uint32_t>(plan.ids ? 0 : job.description.next_id));
  if (!plan.ids) std::iota(job.columns.begin(), job.columns.end(), 0);
  return job;
}

// --bound and --margin act on a page's matches, and leave its cuts alone.
void Narrow(reader::Page& page, std::uint16_t bound, std::uint16_t margin) {
  for (reader::Character* each : CharactersOf(page)) {
    std::erase_if(each->rivals,
                  [&](const auto& rival) { return rival.score >= bound || rival.score > each->score + margin; });
    if (each->score < bound || each->confidence == 1) continue;  // Only what was typed is so sure
    static_cast<reader::Match&>(*each) = {.score = bound};
    each->confidence = 0;
  }
  SumUp(page);
}

struct Table {
  explicit Table(const Output& output) : format(*output.table), file(output.path) {}

  const TableFormat& format;
  OutputFile file;
  std::unique_ptr<TableWriter> writer;
};

struct OpenOutputs {
  // Opens every file at once, so that one that cannot be written is known before the work.
  explicit OpenOutputs(const Plan& plan) {
    for (const Output& output : plan.outputs) {
      if (output.table != nullptr) {
        tables.emplace_back(output);
      } else {
        documents.emplace_back(output.path, reader::WriteOptions{output.page_format,
                                                                 plan.library,
                                                                 {plan.files.begin(), plan.files.end()},
                                                                 plan.read.use_boxes,
                                                                 plan.read.texts});
      }
    }
  }

  std::list<Table> tables;
  std::list<reader::Writer> documents;
};

class Submission {
 public:
  Submission(client::Channel& channel, const Plan& plan, Console& console)
      : channel_(channel),
        plan_(plan),
        console_(console),
        outputs_(plan),
        job_(BeginJob(channel, plan, console)),
        summary_(plan.nats.url.empty() ? &channel : nullptr),
        per_command_(RecordsPerCommand(job_, plan.chunk_records)),
        input_(plan, console, per_command_, plan.learn ? HoldsCodes(channel, plan) : HoldsCodes(job_.description)),
        entries_(channel, job_),
        origins_(channel, plan.library),
        stream_(channel, job_, per_command_ * (plan.nats.url.empty() ? kCommandsInFlight : plan.nats.window),
                std::bind_front(&Submission::Deliver, this)) {}

  int Run() {
    input_.ForEach(std::bind_front(&Submission::Ask, this), [this](const auto& files, bool /*teach*/) { Read(files); });
    if (input_.GaveOnlyErrors()) return input_.Finish();
    Begin(Origin::kRecords);
    stream_.Finish();
    // Outside folders, no file takes its place until all are written.
    for (Table& table : outputs_.tables) {
      table.writer->Finish(tally_);
      table.file.Stream().flush();
      table.file.Check();
    }
    for (reader::Writer& document : outputs_.documents) document.Flush();
    for (Table& table : outputs_.tables) table.file.Commit();
    for (reader::Writer& document : outputs_.documents) document.Finish();
    summary_.Tell(tally_, console_);
    if (plan_.labelled && tally_.requests > 0 && tally_.matched == 0) {
      console_.Warn("nothing matched under --labelled: has the library been given labels, with `glyphctl relabel`?");
    }
    return input_.Finish();
  }

 private:
  static constexpr std::size_t kCommandsInFlight = 4;

  [[nodiscard]] bool HasDefaultModel() const {
    return Model::Parse(job_.description.model)->tables == Model::Default()->tables;
  }

  // Nothing is written, and no library is made, before the first sound input.
  void Begin(Origin origin) {
    if (std::exchange(begun_, true)) return;
    if (plan_.learn) job_.description = FindOrCreate(channel_, plan_, origin);
    const bool has_pages = std::ranges::count(plan_.inputs, InputKind::kPages, &InputFile::kind) > 0;
    job_.confident = has_pages && !plan_.learn && HasDefaultModel();
    if (plan_.learn && !plan_.bound && !HasDefaultModel()) {
      console_.Warn(fmt::format("the default bound of {} suits the default model; for this one, choose a --bound",
                                kDefaultLearnBound));
    }
    if (plan_.Needs(kNeedsLabels)) entries_.FetchAllIfFew();
    for (Table& table : outputs_.tables) table.writer = table.format.make({table.file.Stream(), job_, entries_});
  }

  void Ask(Chunk chunk) {
    Begin(chunk.origin);
    origins_.Check(chunk, job_.description);
    stream_.Ask(std::move(chunk));
  }

  // --learn changes the library as it goes, so it cannot read with it.
  void Read(const std::vector<reader::Input>& files) {
    stream_.Finish();
    const auto take = std::bind_front(&Submission::TakePage, this);
    if (plan_.learn) return reader::Read(files, take, input_.Options());
    origins_.Check({files[0].file, 0, Origin::kImages}, job_.description);
    reader::DaemonLibrary library(channel_, job_.library, job_.filter);
    reader::Read(library, files, take, input_.Options());
  }

  // The best match and its rival are those of the reading. Any other question is put to the page's records.
  void TakePage(reader::Page page) {
    if (input_.Report(page)) {
      Begin(Origin::kImages);
      if (!plan_.learn) Narrow(page, plan_.bound.value_or(kLoosestBound), job_.margin);
      characters_ = CharactersOf(page);
      next_character_ = 0;
      input_.HandOver(ChunkOf(page), [this](Chunk chunk) {
        job_.mode == Mode::kBest ? Deliver(AnswersOfReading(std::move(chunk))) : Ask(std::move(chunk));
      });
      stream_.Finish();
      characters_.clear();
      if (page.cuts == reader::Cuts::kMatching || page.checked) summary_.AddPage(page);
    }
    for (reader::Writer& document : outputs_.documents) document.Add(page);
  }

  Answers AnswersOfReading(Chunk chunk) {
    Answers answers{.chunk = std::move(chunk), .each = job_.k};
    for (const Record& record : answers.chunk.records) {
      const reader::Character& character = *characters_[next_character_++];
      const std::size_t end = answers.results.size() + job_.k;
      if (character.id == kNoMatch && character.label != reader::kUnread)
        answers.typed[end / job_.k - 1] = character.label;
      answers.results.push_back({character.id, character.score});
      for (const reader::Match& rival : character.rivals) answers.results.push_back({rival.id, rival.score});
      answers.results.resize(end, {.score = record.bound});
    }
    return answers;
  }

  void Deliver(const Answers& answers) {
    const bool names_page = plan_.learn && !characters_.empty();
    if (plan_.Needs(kNeedsLabels) || !answers.chunk.labels.empty() || names_page) entries_.FetchLabels(answers.results);
    for (std::size_t glyph = 0; names_page && glyph < answers.size(); ++glyph) {
      const Result best = answers.At(glyph);
      const std::string_view label = entries_.Label(best.id);
      static_cast<reader::Match&>(*characters_[next_character_++]) = {
          best.id, std::string(label.empty() ? reader::kUnread : label), best.score};
    }
    tally_.Add(answers, entries_);
    for (Table& table : outputs_.tables) {
      table.writer->Write(answers);
      table.file.Check();
    }
    console_.Progress(input_.Progress(), tally_.requests);
  }

  client::Channel& channel_;
  const Plan& plan_;
  Console& console_;
  OpenOutputs outputs_;
  Job job_;
  Summary summary_;
  std::size_t per_command_;
  Input input_;
  Entries entries_;
  OriginCheck origins_;
  AnswerStream stream_;
  Tally tally_;
  bool begun_ = false;
  std::vector<reader::Character*> characters_;  // Of the page in hand
  std::size_t next_character_ = 0;              // The first that has no answer yet
};

}  // namespace

int Submit(client::Channel& channel, const Plan& plan, Console& console) try {
  return Submission(channel, plan, console).Run();
} catch (const Error& error) {
  if (error.Kind() != ErrorKind::kChanged) throw;
  throw Error(error.Kind(),
              fmt::format("library {} changed during the job, so submit it again ({})", plan.library, error.what()));
}

}  // namespace glyphd::ctl
