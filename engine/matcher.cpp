#include "glyphd/matcher.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <istream>
#include <mutex>
#include <ostream>
#include <thread>

#include "engine/engine.h"
#include "engine/store/dump.h"

namespace glyphd {
namespace {

// Unless told otherwise, spdlog writes everything to standard output, which is the program's.
void LogWarningsToStandardError() {
  static std::once_flag once;
  std::call_once(once, [] {
    auto logger = std::make_shared<spdlog::logger>("glyphd", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_level(spdlog::level::warn);
    spdlog::set_default_logger(std::move(logger));
  });
}

}  // namespace

class Matcher::State {
 public:
  explicit State(const MatcherOptions& options)
      : name_(options.library),
        while_waiting_(options.while_waiting),
        engine_(
            {.backend = options.backend,
             .device = options.device,
             .long_lived = false,
             .libraries = {.directory = options.directory, .max_libraries = kUnlimited, .max_library_size = kUnlimited},
             .report = [this](const BatchReport& batch) {
               if (batch.work.launches != 0) launches_ += batch.work.launches;
             }}) {
    engine_.Libraries().WaitUntilLoaded();
    const std::vector<std::string> names = engine_.Libraries().Names();
    if (!std::ranges::binary_search(names, name_)) {
      Apply(change::Create{options.model ? Model::Parse(*options.model) : Model::Default(), options.encoder});
    }
    (void)Library();  // Throws for a damaged file
  }

  [[nodiscard]] std::shared_ptr<const Snapshot> Library() const { return engine_.Libraries().Get(name_); }

  [[nodiscard]] Description Describe(const std::shared_ptr<const Snapshot>& library) const {
    return {library->Size(),    library->NextId(),      library->GetModel().text,
            library->Encoder(), library->Fingerprint(), engine_.Variant(library->GetModel()),
            launches_,          library->Revision()};
  }

  Answers Ask(std::shared_ptr<const Snapshot> library, Question question, std::span<const Record> requests,
              const Candidates& among) {
    if (among.ids.size() > 1 && among.ids.size() != requests.size()) {
      throw Error(ErrorKind::kInvalid, fmt::format("{} shortlists for {} requests: give one for all, or one for each",
                                                   among.ids.size(), requests.size()));
    }
    std::vector<std::uint32_t> ids;
    std::vector<Shortlists::Range> ranges;
    for (const std::vector<std::uint32_t>& list : among.ids) {
      if (ids.size() + list.size() > kNoLimit) throw Error(ErrorKind::kLimit, "too many ids in one call");
      ranges.push_back({static_cast<std::uint32_t>(ids.size()), static_cast<std::uint32_t>(list.size())});
      ids.insert(ids.end(), list.begin(), list.end());
    }
    if (ranges.size() == 1) ranges.assign(requests.size(), Shortlists::Range(ranges[0]));
    question.labelled = among.labelled;
    return Answer({.library = std::move(library),
                   .question = question,
                   .requests = requests,
                   .shortlists = among.ids.empty() ? std::nullopt : std::optional(Shortlists{ids, ranges}),
                   .client = std::hash<std::thread::id>()(std::this_thread::get_id())});
  }

  Change::Outcome Apply(decltype(Change::action) action, std::string condition = {}) {
    const auto promise = std::make_shared<std::promise<Change::Outcome>>();
    auto future = promise->get_future();
    const bool cancellable = while_waiting_ && std::holds_alternative<change::Learn>(action);
    std::stop_source stop;
    engine_.Apply({.library = name_,
                   .action = std::move(action),
                   .if_fingerprint = std::move(condition),
                   .done = [promise](Change::Outcome outcome) { promise->set_value(std::move(outcome)); },
                   .stop = cancellable ? stop.get_token() : std::stop_token()});
    Change::Outcome outcome = cancellable ? Await(future, [&] { stop.request_stop(); }) : future.get();
    if (const auto* error = std::get_if<Error>(&outcome)) throw Error(*error);
    return outcome;
  }

 private:
  static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

  Answers Answer(Job job) {
    std::optional<Job::Outcome> outcome = engine_.AskOnTheSpot(job);
    if (!outcome) {
      // Only the engine holds the promise, so it breaks when a cancelled job no longer reads the caller's requests.
      auto promise = std::make_shared<std::promise<Job::Outcome>>();
      auto future = promise->get_future();
      const Ticket ticket = engine_.Ask(
          std::move(job), [promise = std::move(promise)](Job::Outcome done) { promise->set_value(std::move(done)); });
      outcome = Await(future, [&] { engine_.Cancel(ticket); });
    }
    if (const Error* error = std::get_if<Error>(&*outcome)) throw Error(*error);
    return std::get<Answers>(std::move(*outcome));
  }

  template <typename Outcome>
  Outcome Await(std::future<Outcome>& future, const auto& cancel) const {
    try {
      while (while_waiting_ && future.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
        while_waiting_();
    } catch (...) {
      cancel();
      future.wait();
      throw;
    }
    return future.get();
  }

  std::string name_;
  std::function<void()> while_waiting_;
  std::atomic<std::uint64_t> launches_ = 0;
  Engine engine_;
};

Matcher::Matcher(const MatcherOptions& options) {
  if (options.set_up_log) LogWarningsToStandardError();
  state_ = std::make_shared<State>(options);
}

Matcher::Matcher(std::shared_ptr<State> state, std::shared_ptr<const Snapshot> pinned)
    : state_(std::move(state)), pinned_(std::move(pinned)) {}

Matcher::~Matcher() = default;
Matcher::Matcher(Matcher&& other) noexcept = default;
Matcher& Matcher::operator=(Matcher&& other) noexcept = default;

std::vector<Result> Matcher::Score(std::span<const Record> requests, const Candidates& among) const {
  return Top(requests, 1, false, among);
}

std::vector<Result> Matcher::Top(std::span<const Record> requests, std::uint32_t k, bool distinct,
                                 const Candidates& among, std::uint16_t margin) const {
  if (k < 1 || k > kMaxTop) throw Error(ErrorKind::kInvalid, fmt::format("k must be from 1 to {}", kMaxTop));
  return state_->Ask(Library(), {.k = k, .distinct = distinct, .margin = margin}, requests, among).results;
}

std::vector<std::vector<Result>> Matcher::Within(std::span<const Record> requests, const Candidates& among) const {
  return state_->Ask(Library(), {.kind = Question::Kind::kWithin}, requests, among).lists;
}

std::vector<std::uint16_t> Matcher::Scores(std::span<const Record> requests, const Candidates& among) const {
  return state_->Ask(Library(), {.kind = Question::Kind::kScores}, requests, among).scores;
}

std::vector<Result> Matcher::Match(const GlyphImage& image, const Candidates& among) const {
  const auto library = Library();
  library->RequireImagesOf(kEncoderName);
  const Record request = Encode(image);
  return state_->Ask(library, {.k = 2, .distinct = true}, {&request, 1}, among).results;
}

std::uint32_t Matcher::Add(std::span<const Record> records, std::span<const std::string> labels) {
  const auto outcome = state_->Apply(change::Add{{records.begin(), records.end()}, {labels.begin(), labels.end()}});
  return static_cast<std::uint32_t>(std::get<std::uint64_t>(outcome));
}

std::vector<Result> Matcher::Learn(std::span<const Record> records, std::span<const std::string> labels) {
  // Most glyphs match, and then nothing changes: a few are not worth a trip to the writer's thread until one fails to.
  if (records.size() <= 4 && (labels.empty() || labels.size() == records.size())) {
    std::ranges::for_each(labels, CheckLabel);
    if (std::vector<Result> best = Score(records); std::ranges::all_of(best, &Result::Matched)) return best;
  }
  auto outcome = state_->Apply(change::Learn{{records.begin(), records.end()}, {labels.begin(), labels.end()}});
  return std::move(std::get<Learned>(outcome).results);
}

std::size_t Matcher::Remove(std::span<const std::uint32_t> ids) {
  return std::get<std::uint64_t>(state_->Apply(change::Remove{{ids.begin(), ids.end()}}));
}

void Matcher::Relabel(const std::map<std::uint32_t, std::string>& labels) {
  change::Relabel relabel;
  for (const auto& [id, label] : labels) relabel.labels.push_back({id, label});
  state_->Apply(std::move(relabel));
}

void Matcher::Remodel(std::string_view model) { state_->Apply(change::Remodel{Model::Parse(model)}); }

void Matcher::Annotate(const std::map<std::string, std::string>& notes) { state_->Apply(change::Annotate{notes}); }

std::uint32_t Matcher::Amend(Amendment amendment) {
  std::string condition = amendment.if_revision;
  return static_cast<std::uint32_t>(std::get<std::uint64_t>(state_->Apply(std::move(amendment), std::move(condition))));
}

std::map<std::string, std::string> Matcher::Notes(std::string_view prefix) const {
  const auto library = Library();
  std::map<std::string, std::string> notes;
  for (const Note* note : library->AllNotes().StartingWith(prefix)) notes.emplace(note->name, note->bytes);
  return notes;
}

std::optional<std::string> Matcher::LabelOf(std::uint32_t id) const {
  const auto library = Library();
  return library->Find(id) != nullptr ? std::optional<std::string>(library->Label(id)) : std::nullopt;
}

std::optional<Record> Matcher::RecordOf(std::uint32_t id) const {
  const auto library = Library();
  const Record* record = library->Find(id);
  return record != nullptr ? std::optional(*record) : std::nullopt;
}

Matcher::Description Matcher::Describe() const { return state_->Describe(Library()); }

std::shared_ptr<const Matcher> Matcher::Pin() const { return std::make_shared<Matcher>(Matcher(state_, Library())); }

std::shared_ptr<const Snapshot> Matcher::Library() const { return pinned_ ? pinned_ : state_->Library(); }

void Matcher::Dump(std::ostream& out) const {
  const auto library = Library();
  std::uint64_t cursor = 0;
  do {
    const DumpPage page = DumpFrom(*library, cursor);
    out.write(page.bytes.data(), static_cast<std::streamsize>(page.bytes.size()));
    cursor = page.next;
  } while (cursor != 0 && out);
  if (!out.flush()) throw Error(ErrorKind::kStorage, "cannot write the dump");
}

void Matcher::Restore(std::istream& in) {
  change::Restore restore{.replace = true};
  while (in) {
    std::string& piece = restore.pages.emplace_back(kDumpPageBytes, '\0');
    piece.resize(static_cast<std::size_t>(in.read(piece.data(), kDumpPageBytes).gcount()));
  }
  if (!in.eof()) throw Error(ErrorKind::kStorage, "cannot read the dump");
  state_->Apply(std::move(restore));
}

}  // namespace glyphd
