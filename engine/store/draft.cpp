#include "engine/store/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "engine/model/out_of_memory.h"
#include "engine/store/dump.h"
#include "engine/store/learn.h"
#include "proto/library_name.h"
#include "proto/utf8.h"

namespace glyphd {
namespace {

// Joining copies the records, and beyond this many saves nothing.
constexpr std::size_t kMaxJoinedRecords = 1 << 17;

template <typename Action>
bool HasWholeLabels(const Action& action) {
  return action.labels.empty() || action.labels.size() == action.records.size();
}

template <typename Action>
void CheckNewLabels(const Action& action) {
  if (!HasWholeLabels(action)) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} labels for {} records: give one label per record",
                                                 action.labels.size(), action.records.size()));
  }
  for (const std::string& label : action.labels) CheckLabel(label);
}

void CheckEncoderName(std::string_view name) {
  if (name.size() > kMaxLabelBytes || !IsUtf8(name)) {
    throw Error(ErrorKind::kInvalid, "an encoder's name is UTF-8 of at most 255 bytes");
  }
}

template <typename Action>
std::size_t JoinableLength(std::span<const Change> changes) {
  std::size_t length = 0;
  std::size_t records = 0;
  for (const Change& each : changes) {
    const auto* action = std::get_if<Action>(&each.action);
    if (action == nullptr || !HasWholeLabels(*action) || !each.if_fingerprint.empty() || each.stop.stop_possible() ||
        each.library != changes.front().library) {
      break;
    }
    records += action->records.size();
    if (records > kMaxJoinedRecords) break;
    ++length;
  }
  return length;
}

}  // namespace

Error NoSuchLibrary(std::string_view name) {
  if (!IsLibraryName(name)) return {ErrorKind::kNoLibrary, "no such library: a name is 1 to 64 of A-Z a-z 0-9 _ - ."};
  return {ErrorKind::kNoLibrary, fmt::format("no library named '{}'; create or import it first", name)};
}

Draft::Draft(std::string name, std::shared_ptr<const Snapshot> stored)
    : name_(std::move(name)), stored_(std::move(stored)), present_(stored_) {}

std::size_t Draft::RunLength(std::span<const Change> changes) {
  return std::max<std::size_t>(1, JoinableLength<change::Add>(changes) + JoinableLength<change::Learn>(changes));
}

// A run that fails as a whole is halved until the changes at fault stand alone.
void Draft::Apply(std::span<const Change> run, std::span<Change::Outcome> outcomes, DraftRules& rules) {
  client_ = run[0].client;
  stop_ = run[0].stop;
  const std::optional<Error> error = ErrorOf([&] {
    if (present_) library_ = rules.share(*present_);
    if (run.size() == 1) {
      outcomes[0] = ApplyOne(run[0], rules);
    } else if (std::holds_alternative<change::Add>(run[0].action)) {
      ApplyJoined<change::Add>(run, outcomes, rules);
    } else {
      ApplyJoined<change::Learn>(run, outcomes, rules);
    }
    present_ = library_;
  });
  library_.reset();
  if (!error) return;
  if (run.size() == 1) {
    outcomes[0] = *error;
    return;
  }
  const std::size_t half = run.size() / 2;
  Apply(run.first(half), outcomes.first(half), rules);
  Apply(run.subspan(half), outcomes.subspan(half), rules);
}

Change::Outcome Draft::ApplyOne(const Change& change, DraftRules& rules) {
  if (!change.if_fingerprint.empty() && !Existing().Is(change.if_fingerprint)) {
    throw Error(ErrorKind::kChanged,
                fmt::format("library '{}' has changed: its fingerprint is now {}", name_, library_->Fingerprint()));
  }
  return std::visit([&](const auto& action) { return Do(action, rules); }, change.action);
}

template <typename Action>
void Draft::ApplyJoined(std::span<const Change> run, std::span<Change::Outcome> outcomes, DraftRules& rules) {
  Change joined{.action = Action{}};
  auto& [records, labels] = std::get<Action>(joined.action);
  for (const Change& each : run) {
    const auto& action = std::get<Action>(each.action);
    if (!action.labels.empty()) labels.resize(records.size());
    labels.insert(labels.end(), action.labels.begin(), action.labels.end());
    records.insert(records.end(), action.records.begin(), action.records.end());
  }
  if (!labels.empty()) labels.resize(records.size());

  const Change::Outcome whole = ApplyOne(joined, rules);
  std::size_t before = 0;
  for (std::size_t position = 0; position < run.size(); ++position) {
    const std::size_t count = std::get<Action>(run[position].action).records.size();
    if constexpr (std::is_same_v<Action, change::Add>) {
      outcomes[position] = std::get<std::uint64_t>(whole) + before;
    } else {
      const auto& learned = std::get<Learned>(whole);
      const auto results = std::span(learned.results).subspan(before, count);
      std::size_t added = 0;  // Only these score as much as their bound
      for (std::size_t row = 0; row < count; ++row) added += results[row].score == records[before + row].bound ? 1 : 0;
      outcomes[position] = Learned{{results.begin(), results.end()}, learned.labels, added};
    }
    before += count;
  }
}

Change::Outcome Draft::Do(const change::Create& create, DraftRules& rules) {
  if (library_) throw Error(ErrorKind::kInvalid, fmt::format("library '{}' already exists", name_));
  CheckEncoderName(create.encoder);
  Replace(Snapshot(create.model ? create.model : Model::Default(), create.encoder), rules);
  return {};
}

Change::Outcome Draft::Do(const change::Add& add, DraftRules& rules) {
  Existing();
  CheckNewLabels(add);
  return std::uint64_t{AddEntries(add.records, add.labels, rules)};
}

Change::Outcome Draft::Do(const change::Learn& learn, DraftRules& rules) {
  const Snapshot& library = Existing();
  CheckNewLabels(learn);
  const auto score = [&](std::shared_ptr<const Snapshot> grown, std::span<const Record> slice) {
    if (stop_.stop_requested()) throw Error(ErrorKind::kShutdown, "the change was cancelled");
    return rules.score(name_, client_, std::move(grown), slice);
  };
  LearnPlan plan = PlanLearn(score, library, learn.records);
  std::vector<Record> records;
  std::vector<std::string> labels;
  records.reserve(plan.added.size());
  for (const std::uint32_t position : plan.added) {
    records.push_back(learn.records[position]);
    if (!learn.labels.empty()) labels.push_back(learn.labels[position]);
  }
  AddEntries(records, labels, rules);
  return Learned{std::move(plan.results), {library_, &library_->AllLabels()}, records.size()};
}

Change::Outcome Draft::Do(const change::Remove& remove, DraftRules& /*rules*/) {
  const std::vector<std::uint32_t> removed = Existing().Remove(remove.ids);
  for (const std::uint32_t id : removed) edits_.Touch(id);
  return std::uint64_t{removed.size()};
}

Change::Outcome Draft::Do(const change::Relabel& relabel, DraftRules& /*rules*/) {
  Existing().Relabel(relabel.labels);
  for (const Relabelling& each : relabel.labels) edits_.Touch(each.id);
  return {};
}

Change::Outcome Draft::Do(const change::Remodel& remodel, DraftRules& /*rules*/) {
  Existing().Remodel(remodel.model);
  edits_.model = true;
  return {};
}

Change::Outcome Draft::Do(const change::Annotate& annotate, DraftRules& /*rules*/) {
  Existing().Annotate(annotate.notes);
  for (const auto& [name, bytes] : annotate.notes) edits_.notes.insert(name);
  return {};
}

Change::Outcome Draft::Do(const change::Amend& amend, DraftRules& rules) {
  CheckNewLabels(amend);
  Do(change::Remove{amend.remove}, rules);
  Do(change::Annotate{amend.notes}, rules);
  return std::uint64_t{AddEntries(amend.records, amend.labels, rules)};
}

Change::Outcome Draft::Do(const change::Restore& restore, DraftRules& rules) {
  if (library_ && !restore.replace) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("library '{}' already exists; restore it again, asking to replace it", name_));
  }
  Snapshot library = ReadDump(restore.pages, rules.max_library_size);
  CheckEncoderName(library.Encoder());
  Replace(std::move(library), rules);
  return {};
}

Change::Outcome Draft::Do(const change::Drop& /*drop*/, DraftRules& rules) {
  Existing();
  library_.reset();
  --rules.libraries;
  return {};
}

Snapshot& Draft::Existing() {
  if (!library_) throw NoSuchLibrary(name_);
  return *library_;
}

std::uint32_t Draft::AddEntries(std::span<const Record> records, std::span<const std::string> labels,
                                const DraftRules& rules) {
  if (records.empty()) return library_->NextId();
  if (library_->Size() + records.size() > rules.max_library_size) {
    throw Error(ErrorKind::kLimit, fmt::format("library '{}' would have {} entries, past max_library_size ({})", name_,
                                               library_->Size() + records.size(), rules.max_library_size));
  }
  const std::uint32_t first_id = library_->Add(records, labels);
  edits_.TouchRange(first_id, library_->NextId());
  return first_id;
}

void Draft::Replace(Snapshot library, DraftRules& rules) {
  if (!present_ && rules.libraries >= rules.max_libraries) {
    throw Error(ErrorKind::kLimit,
                fmt::format("there are already {} libraries: drop one, or raise max_libraries", rules.libraries));
  }
  library_ = rules.share(std::move(library));
  if (!present_) ++rules.libraries;
  edits_.everything = true;
}

}  // namespace glyphd
