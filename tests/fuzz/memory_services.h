// Libraries in memory, scored by the host backend, on the caller's thread.
#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "engine/scoring/host.h"
#include "engine/store/dump.h"
#include "engine/store/learn.h"
#include "server/session/services.h"

namespace glyphd {

class MemoryServices final : public Services {
 public:
  // With `on_the_spot`, TryNow answers everything; without, nothing.
  explicit MemoryServices(bool on_the_spot) : on_the_spot_(on_the_spot) {}

  // Finishes what has been submitted: the changes in order, the jobs backwards. Returns false if there was nothing.
  bool Work() {
    std::vector<Job> jobs = std::exchange(jobs_, {});
    std::vector<Change> changes = std::exchange(changes_, {});
    for (Change& change : changes) change.done(Try<Change::Outcome>([&] { return Apply(change); }));
    std::ranges::reverse(jobs);
    for (const Job& job : jobs) job.done(Score(job));
    return !jobs.empty() || !changes.empty();
  }

  [[nodiscard]] std::shared_ptr<const Snapshot> Get(std::string_view library) const override {
    const auto found = libraries_.find(library);
    if (found == libraries_.end()) throw Error(ErrorKind::kNoLibrary, "no such library");
    return found->second;
  }
  [[nodiscard]] std::vector<std::string> Names() const override {
    std::vector<std::string> names;
    names.reserve(libraries_.size());
    for (const auto& [name, version] : libraries_) names.push_back(name);
    return names;
  }
  void Submit(Change change, std::string_view /*command*/, const std::string& /*address*/) override {
    changes_.push_back(std::move(change));
  }
  std::optional<Job::Outcome> TryNow(const Job& job) override {
    return on_the_spot_ ? std::optional(Score(job)) : std::nullopt;
  }
  void Submit(Job job) override { jobs_.push_back(std::move(job)); }
  [[nodiscard]] bool Full() const override { return false; }
  void WhenRoom(std::function<void()> wake) override { wake(); }
  [[nodiscard]] std::string Variant(const Model& model) const override { return backend_->Variant(model); }
  [[nodiscard]] std::string Info() const override { return ""; }
  void RecordAnswered(std::size_t /*commands*/, std::chrono::nanoseconds /*elapsed*/) override {}
  void RecordError(ErrorKind /*kind*/, std::size_t /*count*/) override {}

 private:
  template <typename Outcome>
  static Outcome Try(const std::function<Outcome()>& attempt) {
    try {
      return attempt();
    } catch (const Error& error) {
      return error;
    }
  }

  Job::Outcome Score(const Job& job) {
    const Shortlists shortlists{job.shortlist_ids, job.shortlist_ranges};
    const Shortlists* listed = job.shortlist_ranges.empty() ? nullptr : &shortlists;
    return Try<Job::Outcome>(
        [&] { return Answer(*backend_, *job.library, job.question, job.requests, listed, work_, job.max_bytes); });
  }

  Change::Outcome Apply(const Change& change) {
    const auto* create = std::get_if<change::Create>(&change.action);
    const auto* restore = std::get_if<change::Restore>(&change.action);
    Snapshot library = create != nullptr    ? Snapshot(create->model, create->encoder)
                       : restore != nullptr ? ReadDump(restore->pages, 10000)
                                            : *Get(change.library);
    Change::Outcome outcome;
    if (const auto* add = std::get_if<change::Add>(&change.action)) {
      outcome = std::uint64_t{library.Add(add->records, add->labels)};
    } else if (const auto* learn = std::get_if<change::Learn>(&change.action)) {
      const auto score = [this](const auto& version, auto requests) {
        return Answer(*backend_, *version, {}, requests, nullptr, work_).results;
      };
      const LearnPlan plan = PlanLearn(score, library, learn->records);
      std::vector<Record> added;
      added.reserve(plan.added.size());
      for (const std::uint32_t position : plan.added) added.push_back(learn->records[position]);
      library.Add(added);
      outcome = Learned{plan.results, std::make_shared<const Labels>(library.AllLabels())};
    } else if (const auto* remove = std::get_if<change::Remove>(&change.action)) {
      outcome = std::uint64_t{library.Remove(remove->ids).size()};
    } else if (const auto* relabel = std::get_if<change::Relabel>(&change.action)) {
      library.Relabel(relabel->labels);
    } else if (const auto* remodel = std::get_if<change::Remodel>(&change.action)) {
      library.Remodel(remodel->model);
    } else if (const auto* annotate = std::get_if<change::Annotate>(&change.action)) {
      library.Annotate(annotate->notes);
    }
    libraries_[change.library] = std::make_shared<const Snapshot>(std::move(library));
    if (std::holds_alternative<change::Drop>(change.action)) libraries_.erase(change.library);
    return outcome;
  }

  bool on_the_spot_;
  std::unique_ptr<Backend> backend_ = MakeHostBackend();
  glyphd::Work work_;
  std::map<std::string, std::shared_ptr<const Snapshot>, std::less<>> libraries_;
  std::vector<Job> jobs_;
  std::vector<Change> changes_;
};

}  // namespace glyphd
