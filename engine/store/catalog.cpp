#include "engine/store/catalog.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/store/directory.h"
#include "engine/store/draft.h"
#include "engine/store/upkeep.h"
#include "engine/store/versions.h"
#include "proto/library_name.h"

namespace glyphd {
namespace {

// After this much work a group is committed, so that its first replies need not wait for a long queue.
constexpr std::chrono::milliseconds kMaxGroupTime{50};

}  // namespace

// One writer thread makes every new version; readers only copy pointers out of `versions_`.
class Catalog::State {
 public:
  State(const CatalogOptions& options, Backend& backend, std::function<void(std::size_t, const Work&)> report)
      : backend_(backend), report_(std::move(report)) {
    SetLimits(options.max_libraries, options.max_library_size);
    if (!options.directory.empty()) {
      for (const std::string& name : directory_.emplace(options.directory).Names()) Load(name);
    }
    upkeep_.emplace(versions_, backend_, [this](Merge merge) { Enqueue(merges_, std::move(merge)); });
    writer_ = std::thread([this] { Write(); });
  }

  ~State() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    writer_.join();
    upkeep_.reset();
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const Versions& GetVersions() const { return versions_; }
  [[nodiscard]] bool Prepared() const { return upkeep_->Prepared(); }
  void Submit(Change change) { Enqueue(changes_, std::move(change)); }

  void SetLimits(std::size_t max_libraries, std::size_t max_library_size) {
    max_libraries_ = max_libraries;
    max_library_size_ = max_library_size;
  }

 private:
  using Drafts = std::map<std::string, Draft>;

  void Load(const std::string& name) {
    try {
      versions_.Publish(name, {std::make_shared<const Snapshot>(directory_->Load(name)), "", ++lineages_});
    } catch (const Error& error) {
      const std::string fault = fmt::format(
          "{}. The file is left untouched; to use the name again, move it out of the data directory", error.what());
      spdlog::error("library '{}' is out of service: {}", name, fault);
      versions_.Publish(name, {.fault = fault});
    }
  }

  template <typename Item>
  void Enqueue(std::vector<Item>& queue, Item item) {
    {
      const std::lock_guard lock(mutex_);
      queue.push_back(std::move(item));
    }
    wake_.notify_one();
  }

  void Write() {
    while (true) {
      std::vector<Change> changes;
      {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [this] { return stopping_ || !changes_.empty() || !merges_.empty(); });
        if (stopping_ && changes_.empty()) return;
        changes.swap(changes_);
      }
      ApplyMerges();
      for (std::span<Change> rest = changes; !rest.empty(); ApplyMerges()) rest = rest.subspan(WriteGroup(rest));
    }
  }

  void ApplyMerges() {
    std::vector<Merge> merges;
    {
      const std::lock_guard lock(mutex_);
      merges.swap(merges_);
    }
    for (const Merge& merge : merges) {
      if (const Version version = versions_.Find(merge.library); version.lineage == merge.lineage) {
        auto library = std::make_shared<Snapshot>(*version.library);
        library->ApplyMerged(merge.segment);
        versions_.Publish(merge.library, {std::move(library), "", merge.lineage});
      }
      upkeep_->Applied(merge.library);
    }
  }

  // Applies the first of `changes`, commits once for each library that they touch, answers them, and says how many.
  std::size_t WriteGroup(std::span<Change> changes) {
    Drafts drafts;
    std::vector<Change::Outcome> outcomes;
    DraftRules rules{backend_, report_, max_libraries_, max_library_size_, versions_.Count()};
    const auto deadline = std::chrono::steady_clock::now() + kMaxGroupTime;
    for (bool more = true; more;) {
      const std::span<Change> rest = changes.subspan(outcomes.size());
      const std::span<Change> run = rest.first(Draft::RunLength(rest));
      outcomes.resize(outcomes.size() + run.size());
      const auto run_outcomes = std::span(outcomes).last(run.size());
      try {
        DraftFor(run[0].library, drafts, rules).Apply(run, run_outcomes, rules);
      } catch (const Error& error) {
        std::ranges::fill(run_outcomes, error);
      }
      // A drop ends its group, so that it succeeds on a full disk and frees space for the changes behind it.
      more = run.size() < rest.size() && !std::holds_alternative<change::Drop>(run[0].action) &&
             std::chrono::steady_clock::now() < deadline;
    }

    for (const auto& [name, draft] : drafts) {
      try {
        Commit(name, draft);
      } catch (const Error& error) {
        spdlog::error("{}", error.what());
        for (std::size_t position = 0; position < outcomes.size(); ++position) {
          if (changes[position].library == name) outcomes[position] = error;
        }
      }
    }
    for (std::size_t position = 0; position < outcomes.size(); ++position) {
      const Change finished = std::move(changes[position]);
      finished.done(std::move(outcomes[position]));
    }
    return outcomes.size();
  }

  Draft& DraftFor(const std::string& name, Drafts& drafts, DraftRules& rules) {
    if (const auto found = drafts.find(name); found != drafts.end()) return found->second;
    CheckLibraryName(name);
    const Version version = versions_.Find(name);
    if (!version.fault.empty()) {
      if (directory_->Holds(name)) throw Error(ErrorKind::kStorage, version.fault);
      versions_.Withdraw(name);
      --rules.libraries;
    }
    return drafts.try_emplace(name, name, version.library).first->second;
  }

  void Commit(const std::string& name, const Draft& draft) {
    const std::shared_ptr<const Snapshot> library = draft.Present();
    if (!library) {
      if (directory_ && draft.Stored()) directory_->Remove(name);
      versions_.Withdraw(name);
      return;
    }
    const Edits& edits = draft.GetEdits();
    if (!edits.Any()) return;
    if (directory_ && draft.Stored()) directory_->Save(name, *draft.Stored(), *library, edits);
    if (directory_ && !draft.Stored()) directory_->Create(name, *library);
    versions_.Publish(name, {library, "", edits.everything ? ++lineages_ : versions_.Find(name).lineage});
    upkeep_->Changed(name);
  }

  Backend& backend_;
  std::function<void(std::size_t, const Work&)> report_;
  std::atomic<std::size_t> max_libraries_;
  std::atomic<std::size_t> max_library_size_;
  Versions versions_;

  std::optional<DataDirectory> directory_;  // The writer's, as is lineages_
  std::uint64_t lineages_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Change> changes_;
  std::vector<Merge> merges_;
  bool stopping_ = false;

  std::optional<Upkeep> upkeep_;
  std::thread writer_;
};

Catalog::Catalog(const CatalogOptions& options, Backend& backend, std::function<void(std::size_t, const Work&)> report)
    : state_(std::make_unique<State>(options, backend, std::move(report))) {}

Catalog::~Catalog() = default;

std::shared_ptr<const Snapshot> Catalog::Get(std::string_view name) const {
  Version version = state_->GetVersions().Find(name);
  if (version.library) return std::move(version.library);
  if (!version.fault.empty()) throw Error(ErrorKind::kStorage, version.fault);
  throw NoSuchLibrary(name);
}

std::vector<std::string> Catalog::Names() const { return state_->GetVersions().Names(); }

bool Catalog::Prepared() const { return state_->Prepared(); }

void Catalog::SetLimits(std::size_t max_libraries, std::size_t max_library_size) {
  state_->SetLimits(max_libraries, max_library_size);
}

void Catalog::Submit(Change change) { state_->Submit(std::move(change)); }

}  // namespace glyphd
