#include <fmt/core.h>

#include <algorithm>

#include "client/ctl/input.h"
#include "client/ctl/library_setup.h"
#include "client/ctl/verbs.h"
#include "client/libraries/daemon_library.h"

namespace glyphd::ctl {
namespace {

// Small chunks share a command, and so a commit. No command is sent before the last one has succeeded, so what the
// library holds after a failure is always the start of the input. The library is made for the first sound input.
class Importer {
 public:
  Importer(client::Channel& channel, const Plan& plan, Console& console)
      : channel_(channel),
        plan_(plan),
        console_(console),
        input_(plan, console, plan.chunk_records, HoldsCodes(channel, plan)),
        origins_(channel, plan.library),
        to_skip_(plan.skip),
        done_(plan.skip) {}

  int Run() {
    const auto add = std::bind_front(&Importer::Add, this);
    try {
      input_.ForEach(add, [&](const auto& files, bool teach) { teach ? Learn(files) : input_.CutPages(files, add); });
      if (input_.GaveOnlyErrors()) return input_.Finish();
      Library(Origin::kRecords);
      Flush();
    } catch (const Error&) {
      SumUp(/*failed=*/true);
      throw;
    }
    const int status = SumUp(/*failed=*/false);
    if (plan_.prune_entries && status == kSuccess) Prune(channel_, plan_.library, /*entries=*/true);
    return status;
  }

 private:
  const client::Description& Library(Origin origin) {
    if (!description_) description_ = FindOrCreate(channel_, plan_, origin);
    return *description_;
  }

  void Check(const Chunk& chunk) try { origins_.Check(chunk, Library(chunk.origin)); } catch (const Error&) {
    Flush();  // What came before it still counts
    throw;
  }

  void Learn(const std::vector<reader::Input>& files) {
    Flush();
    reader::DaemonLibrary library(channel_, plan_.library, {}, [&] { Check({files[0].file, 0, Origin::kImages}); });
    reader::Options options = input_.Options();
    options.progress = [this](double share) {
      input_.Options().progress(share);
      console_.Progress(input_.Progress(), added_);
    };
    const auto count = [this](const reader::LearntPage& page) {
      input_.Report(page);
      transcriptions_ += page.characters > 0 ? 1 : 0;
      characters_ += page.characters;
      aligned_ += page.aligned;
      replaced_ += page.removed;
      CountAdded(page.first_id, page.added, page.labelled);
    };
    reader::Learn(library, files, count, options);
  }

  void Add(Chunk chunk) {
    Check(chunk);
    console_.Progress(input_.Progress(), added_);
    const std::size_t skipped = std::min<std::uint64_t>(to_skip_, chunk.records.size());
    to_skip_ -= skipped;
    if (skipped > 0) chunk = SplitOff(chunk, skipped);
    if (waiting_.records.size() + chunk.records.size() > plan_.chunk_records) Flush();
    if (waiting_.records.empty()) waiting_ = {chunk.source, chunk.first};
    if (!chunk.labels.empty()) waiting_.labels.resize(waiting_.records.size());
    waiting_.records.insert(waiting_.records.end(), chunk.records.begin(), chunk.records.end());
    waiting_.labels.insert(waiting_.labels.end(), chunk.labels.begin(), chunk.labels.end());
  }

  void Flush() {
    const std::size_t count = waiting_.records.size();
    if (count == 0) return;
    std::vector<std::string>& labels = waiting_.labels;
    if (!labels.empty()) labels.resize(count);
    const std::uint32_t id = channel_.Call(client::Add(plan_.library, waiting_.records, labels));
    CountAdded(id, count, labels.size() - std::ranges::count(labels, ""));
    done_ += count;
    waiting_ = {};
  }

  void CountAdded(std::uint32_t id, std::size_t count, std::size_t labelled) {
    if (count == 0) return;
    if (added_ == 0) first_id_ = id;
    last_id_ = id + count - 1;
    added_ += count;
    labelled_ += labelled;
  }

  int SumUp(bool failed) {
    const int status = input_.Finish();
    console_.HideProgress();
    if (characters_ > 0) {
      console_.Tell(fmt::format("Aligned {} of {} ({:.1f}%) in {}", aligned_, Counted(characters_, "character"),
                                100.0 * aligned_ / characters_, Counted(transcriptions_, "transcription")));
    }
    if (added_ > 0 || !failed) {
      std::string line = fmt::format("{}: added {}", plan_.library, Counted(added_, "entry", "entries"));
      if (added_ > 0) line += fmt::format(" ({} labelled), ids {}-{}", labelled_, first_id_, last_id_);
      if (replaced_ > 0) line += fmt::format(", in place of {}", Counted(replaced_, "earlier one"));
      fmt::print("{}\n", line);
    }
    if (!waiting_.records.empty() && done_ > 0) {
      console_.Complain(fmt::format(
          "stopped at glyph {} of {}, counting from 0: to go on from there, repeat the command with --skip {}",
          waiting_.first, waiting_.source, done_));
    }
    return status;
  }

  client::Channel& channel_;
  const Plan& plan_;
  Console& console_;
  Input input_;
  OriginCheck origins_;
  std::optional<client::Description> description_;
  Chunk waiting_;
  std::uint64_t to_skip_;
  std::uint64_t done_;  // Glyphs that were skipped or added, apart from those of pages that teach
  std::uint64_t added_ = 0;
  std::uint64_t labelled_ = 0;
  std::uint64_t replaced_ = 0;
  std::uint32_t first_id_ = 0;
  std::uint32_t last_id_ = 0;
  std::size_t transcriptions_ = 0;
  std::size_t characters_ = 0;
  std::size_t aligned_ = 0;
};

}  // namespace

int Import(client::Channel& channel, const Plan& plan, Console& console) {
  return Importer(channel, plan, console).Run();
}

}  // namespace glyphd::ctl
