#include "engine/store/catalog.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>

#include "engine/model/mutex.h"
#include "engine/model/out_of_memory.h"
#include "engine/store/directory.h"
#include "engine/store/draft.h"
#include "engine/store/upkeep.h"
#include "engine/store/versions.h"
#include "proto/library_name.h"

namespace glyphd {
namespace {

using WriterClock = std::chrono::steady_clock;

// After this much work a group is committed, so that its first replies need not wait for a long queue.
constexpr std::chrono::milliseconds kMaxGroupTime{50};
// For a file that another program has open: how often it is tried, and how long it may hold up the start.
constexpr std::chrono::milliseconds kLoadRetryPause{200};
constexpr std::chrono::seconds kMaxWaitForFiles{3};

}  // namespace

// What other threads leave for the writer. Snapshots share it, and may outlive the catalog.
struct WriterQueue {
  Mutex mutex;
  std::condition_variable wake;
  std::vector<Change> changes GUARDED_BY(mutex);
  std::vector<Change::Outcome> outcomes GUARDED_BY(mutex);  // Room for each, so that answering needs no memory
  std::vector<Merge> merges GUARDED_BY(mutex);
  std::vector<std::unique_ptr<const Snapshot>> unused GUARDED_BY(mutex);
  bool stopping GUARDED_BY(mutex) = false;
};

// Freeing a large library takes milliseconds, so whichever thread lets go of it last leaves that to the writer.
// Unused versions cannot pile up there, because a busy writer makes no new ones.
struct FreeOnWriter {
  void operator()(const Snapshot* snapshot) const noexcept {
    std::unique_ptr<const Snapshot> owned(snapshot);
    if (std::this_thread::get_id() == writer) return;
    try {
      const Lock lock(queue->mutex);
      if (!queue->stopping) queue->unused.push_back(std::move(owned));
      queue->wake.notify_one();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is freed here after all
    }
  }

  std::shared_ptr<WriterQueue> queue;
  std::thread::id writer = std::this_thread::get_id();
};

// One writer thread loads the libraries and makes every new version; readers only copy pointers out of `versions_`.
class Catalog::State {
 public:
  explicit State(const CatalogOptions& options)
      : options_(options), upkeep_(versions_, options.prepare, [queue = queue_](Merge merge) {
          const Lock lock(queue->mutex);
          queue->merges.push_back(std::move(merge));
          queue->wake.notify_one();
        }) {
    SetLimits(options.max_libraries, options.max_library_size);
    if (!options.directory.empty()) unloaded_ = directory_.emplace(options.directory).Names();
    for (const std::string& name : unloaded_) {
      versions_.Publish(name, {.fault = Error(ErrorKind::kBusy, fmt::format("library '{}' is still loading", name))});
    }
    writer_ = std::thread([this] { Write(); });
  }

  ~State() {
    {
      const Lock lock(queue_->mutex);
      queue_->stopping = true;
    }
    queue_->wake.notify_one();
    writer_.join();
  }

  State(const State&) = delete;
  State& operator=(const State&) = delete;

  [[nodiscard]] const Versions& GetVersions() const { return versions_; }
  [[nodiscard]] const std::atomic<bool>& Loaded() const { return loaded_; }
  [[nodiscard]] bool Prepared() const { return loaded_ && upkeep_.Prepared(); }

  void Submit(Change change) {
    const Lock lock(queue_->mutex);
    queue_->outcomes.resize(queue_->changes.size() + 1);
    queue_->changes.push_back(std::move(change));
    queue_->wake.notify_one();
  }

  void SetLimits(std::size_t max_libraries, std::size_t max_library_size) {
    max_libraries_ = max_libraries;
    max_library_size_ = max_library_size;
  }

 private:
  using Drafts = std::map<std::string, Draft>;

  void Write() {
    LoadFiles();
    for (const auto until = WriterClock::now() + kMaxWaitForFiles;
         !unloaded_.empty() && !Finished() && WriterClock::now() < until; LoadFiles()) {
      std::this_thread::sleep_until(next_load_);
    }
    loaded_ = true;
    loaded_.notify_all();

    while (!Finished()) {
      std::vector<Change> changes;
      std::vector<Change::Outcome> outcomes;
      {
        WriterQueue& queue = *queue_;
        const Lock lock(queue.mutex);
        if (!queue.stopping && queue.changes.empty() && queue.merges.empty() && queue.unused.empty()) {
          queue.mutex.Wait(queue.wake, next_load_);
        }
        changes.swap(queue.changes);
        outcomes.swap(queue.outcomes);
      }
      if (WriterClock::now() >= next_load_) LoadFiles();
      Tidy();
      for (std::size_t done = 0; done < changes.size(); Tidy()) {
        done += WriteGroup(std::span(changes).subspan(done), std::span(outcomes).subspan(done));
      }
    }
  }

  bool Finished() {
    const Lock lock(queue_->mutex);
    return queue_->stopping && queue_->changes.empty();
  }

  std::shared_ptr<Snapshot> Share(Snapshot library) { return {new Snapshot(std::move(library)), FreeOnWriter{queue_}}; }

  void LoadFiles() {
    std::erase_if(unloaded_, [this](const std::string& name) {
      try {
        return !Finished() && Load(name);
      } catch (const std::bad_alloc&) {
        return false;
      }
    });
    next_load_ = unloaded_.empty() ? WriterClock::time_point::max() : WriterClock::now() + kLoadRetryPause;
  }

  // False if it should be tried again.
  bool Load(const std::string& name) {
    Version version{.lineage = ++lineages_};
    try {
      version.library = Share(directory_->Load(name));
    } catch (const Error& error) {
      version.fault = error;
    } catch (const std::bad_alloc&) {
      version.fault.emplace(ErrorKind::kLimit, fmt::format("not enough memory to load library '{}'", name));
    }
    if (version.fault && std::string_view(version.fault->what()) != versions_.Find(name).fault->what()) {
      spdlog::error("library '{}' is out of service: {}", name, version.fault->what());
    } else if (!version.fault && loaded_) {
      spdlog::info("library '{}' is in service again", name);
    }
    versions_.Publish(name, version);
    if (version.fault) return version.fault->Kind() != ErrorKind::kBusy;
    TellOfModel(*version.library);
    upkeep_.Changed(name, /*just_loaded=*/true);
    return true;
  }

  void TellOfModel(const Snapshot& library) const noexcept try {
    if (options_.new_model) options_.new_model(library.GetModel());
  } catch (const std::bad_alloc&) {
    spdlog::warn("a model's kernel is not built ahead of its use: out of memory");
  }

  // Frees the versions that nobody uses any more, and puts merged segments in place.
  void Tidy() {
    std::vector<std::unique_ptr<const Snapshot>> unused;
    std::vector<Merge> merges;
    {
      const Lock lock(queue_->mutex);
      unused.swap(queue_->unused);
      merges.swap(queue_->merges);
    }
    for (const Merge& merge : merges) {
      try {
        if (const Version version = versions_.Find(merge.library); version.lineage == merge.lineage) {
          const auto library = Share(*version.library);
          library->ApplyMerged(merge.segment);
          versions_.Publish(merge.library, {.library = library, .lineage = merge.lineage});
        }
      } catch (const std::bad_alloc&) {
        spdlog::warn("a merge of library '{}' is thrown away: out of memory", merge.library);
      }
      upkeep_.Applied(merge.library);
    }
  }

  // Applies the first of `changes`, commits once for each library that they touch, answers them, and says how many.
  std::size_t WriteGroup(std::span<Change> changes, std::span<Change::Outcome> outcomes) {
    Drafts drafts;
    DraftRules rules{options_.score, [this](Snapshot library) { return Share(std::move(library)); }, max_libraries_,
                     max_library_size_, versions_.Count()};
    const auto deadline = WriterClock::now() + kMaxGroupTime;
    std::size_t count = 0;
    for (bool more = true; more;) {
      const std::span<Change> run = changes.subspan(count, Draft::RunLength(changes.subspan(count)));
      const auto run_outcomes = outcomes.subspan(count, run.size());
      if (const auto error =
              ErrorOf([&] { DraftFor(run[0].library, drafts, rules).Apply(run, run_outcomes, rules); })) {
        std::ranges::fill(run_outcomes, *error);
      }
      count += run.size();
      // A drop ends its group, so that it succeeds on a full disk and frees space for the changes behind it.
      more = count < changes.size() && !std::holds_alternative<change::Drop>(run[0].action) &&
             WriterClock::now() < deadline;
    }

    for (const auto& draft : drafts) {
      const auto error = ErrorOf([&] { Commit(draft.first, draft.second); });
      if (!error) continue;
      spdlog::error("{}", error->what());
      for (std::size_t position = 0; position < count; ++position) {
        if (changes[position].library == draft.first) outcomes[position] = *error;
      }
    }
    for (std::size_t position = 0; position < count; ++position) {
      const Change finished = std::move(changes[position]);
      if (const auto error = ErrorOf([&] { finished.done(std::move(outcomes[position])); })) {
        spdlog::error("a change to library '{}' was left without its reply", finished.library);
      }
    }
    return count;
  }

  Draft& DraftFor(const std::string& name, Drafts& drafts, DraftRules& rules) {
    if (const auto found = drafts.find(name); found != drafts.end()) return found->second;
    CheckLibraryName(name);
    const Version version = versions_.Find(name);
    if (version.fault) {
      if (directory_->Holds(name)) throw Error(ErrorKind::kStorage, version.fault->what());
      std::erase(unloaded_, name);
      versions_.Withdraw(name);
      --rules.libraries;
    }
    return drafts.try_emplace(name, name, version.library).first->second;
  }

  void Commit(const std::string& name, const Draft& draft) {
    const std::shared_ptr<const Snapshot>& library = draft.Present();
    const Edits& edits = draft.GetEdits();
    if (library == draft.Stored() || (library && !edits.Any())) return;
    if (library) {
      const std::uint64_t lineage = edits.everything ? ++lineages_ : versions_.Find(name).lineage;
      versions_.Publish(name, {.library = library, .lineage = lineage}, [&] {
        if (directory_ && draft.Stored()) directory_->Save(name, *draft.Stored(), *library, edits);
        if (directory_ && !draft.Stored()) directory_->Create(name, *library);
      });
      if (edits.everything || edits.model) TellOfModel(*library);
    } else {
      if (directory_) directory_->Remove(name);
      versions_.Withdraw(name);
    }
    upkeep_.Changed(name);
  }

  const CatalogOptions options_;
  std::atomic<std::size_t> max_libraries_;
  std::atomic<std::size_t> max_library_size_;
  std::atomic<bool> loaded_ = false;
  const std::shared_ptr<WriterQueue> queue_ = std::make_shared<WriterQueue>();
  Versions versions_;

  // Only the writer uses these four.
  std::optional<DataDirectory> directory_;
  std::vector<std::string> unloaded_;
  WriterClock::time_point next_load_;
  std::uint64_t lineages_ = 0;

  Upkeep upkeep_;
  std::thread writer_;
};

Catalog::Catalog(const CatalogOptions& options) : state_(std::make_unique<State>(options)) {}

Catalog::~Catalog() = default;

std::shared_ptr<const Snapshot> Catalog::Get(std::string_view name) const {
  Version version = state_->GetVersions().Find(name);
  if (version.library) return std::move(version.library);
  throw version.fault ? *version.fault : NoSuchLibrary(name);
}

std::vector<std::string> Catalog::Names() const { return state_->GetVersions().Names(); }

bool Catalog::Loaded() const { return state_->Loaded(); }

void Catalog::WaitUntilLoaded() const { state_->Loaded().wait(false); }

bool Catalog::Prepared() const { return state_->Prepared(); }

void Catalog::SetLimits(std::size_t max_libraries, std::size_t max_library_size) {
  state_->SetLimits(max_libraries, max_library_size);
}

void Catalog::Submit(Change change) { state_->Submit(std::move(change)); }

}  // namespace glyphd
