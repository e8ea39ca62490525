#include "client/records/chunk_reader.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "client/records/characters.h"
#include "client/records/source.h"
#include "ocr/base/refuse.h"
#include "ocr/image/page_ranges.h"

namespace glyphd {

// Each thread in turn takes the next task and a place in the queue of results, then runs the task on its own.
class Reader::Pipeline {
 public:
  Pipeline(std::vector<std::filesystem::path> paths, ReadOptions options, SourceOpener open)
      : paths_(std::move(paths)), options_(std::move(options)), open_(std::move(open)) {
    if (options_.chunk_records == 0) RefuseInput("a chunk must hold at least one record");
    if (!options_.labels.empty() && paths_.size() != 1) {
      RefuseInput("--labels goes with one input; for several, put NAME.labels beside each NAME.npy");
    }
    if (!options_.characters.empty()) ParseCharacters(options_.characters);
    ParsePageRanges(options_.pages);
    const unsigned threads = options_.threads > 0 ? options_.threads : std::thread::hardware_concurrency();
    const unsigned count = std::clamp(threads, 1U, kMaxThreads);
    read_ahead_ = 2 * count + 2;
    try {
      while (threads_.size() < count) threads_.emplace_back([this] { Work(); });
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;  // Otherwise those that started do the work
    }
  }

  ~Pipeline() {
    const std::lock_guard lock(mutex_);
    ended_ = true;
    room_.notify_all();
  }

  std::optional<Chunk> Next() {
    std::unique_lock lock(mutex_);
    ready_.wait(lock, [this] { return slots_.empty() ? ended_ : slots_.front().chunk.has_value(); });
    if (slots_.empty()) {
      progress_ = 1;
      return std::nullopt;
    }
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    room_.notify_one();
    if (slot.input != last_input_ || slot.chunk->source != last_source_) glyphs_so_far_ = 0;
    last_input_ = slot.input;
    last_source_ = slot.chunk->source;
    slot.chunk->first = glyphs_so_far_;
    glyphs_so_far_ += slot.chunk->records.size();
    progress_ = (static_cast<double>(slot.input) + slot.progress) / static_cast<double>(paths_.size());
    return std::move(slot.chunk);
  }

  [[nodiscard]] double Progress() const { return progress_; }

 private:
  static constexpr unsigned kMaxThreads = 256;

  struct Slot {
    std::size_t input;
    double progress;
    std::optional<Chunk> chunk;
  };

  void Work() {
    while (true) {
      std::unique_lock planning(plan_mutex_);
      std::unique_lock lock(mutex_);
      room_.wait(lock, [this] { return ended_ || slots_.size() < read_ahead_; });
      if (ended_) return;
      lock.unlock();
      std::optional<ReadTask> task = Plan();
      lock.lock();
      if (!task) {
        ended_ = true;
        ready_.notify_one();
        return;
      }
      Slot& slot = slots_.emplace_back(Slot{task_input_, task->progress});  // A deque's elements stay in place
      lock.unlock();
      planning.unlock();

      Chunk chunk = Run(*task, (task->file.empty() ? paths_[slot.input] : task->file).string());
      lock.lock();
      slot.chunk = std::move(chunk);
      ready_.notify_one();
    }
  }

  std::optional<ReadTask> Plan() {
    for (; next_input_ < paths_.size(); ++next_input_, source_.reset()) {
      task_input_ = next_input_;
      try {
        if (!source_) source_ = open_ ? open_(next_input_, options_) : OpenSource(paths_[next_input_], options_);
        if (auto task = source_->Next()) return task;
      } catch (const std::exception& error) {
        ++next_input_;
        source_.reset();
        return FinishedTask({.error = error.what()}, 1);
      }
    }
    return std::nullopt;
  }

  static Chunk Run(const ReadTask& task, const std::string& source) {
    Chunk chunk;
    try {
      chunk = task.run();
    } catch (const std::exception& error) {
      chunk.error = error.what();
    }
    chunk.source = source;
    if (!chunk.error.empty()) chunk.error.insert(0, source + ": ");
    for (std::string& warning : chunk.warnings) warning.insert(0, source + ": ");
    return chunk;
  }

  const std::vector<std::filesystem::path> paths_;
  const ReadOptions options_;
  const SourceOpener open_;
  std::size_t read_ahead_ = 0;

  std::mutex plan_mutex_;  // Guards the next three. Taken before mutex_
  std::size_t next_input_ = 0;
  std::size_t task_input_ = 0;
  std::unique_ptr<Source> source_;

  std::mutex mutex_;  // Guards the next four
  std::condition_variable room_;
  std::condition_variable ready_;
  std::deque<Slot> slots_;
  bool ended_ = false;

  std::size_t last_input_ = 0;  // These four belong to the calling thread
  std::string last_source_;
  std::uint64_t glyphs_so_far_ = 0;
  double progress_ = 0;

  std::vector<std::jthread> threads_;  // Last, so that they end before the rest does
};

Reader::Reader(std::vector<std::filesystem::path> paths, ReadOptions options, SourceOpener open)
    : pipeline_(std::make_unique<Pipeline>(std::move(paths), std::move(options), std::move(open))) {}

Reader::~Reader() = default;

std::optional<Chunk> Reader::Next() { return pipeline_->Next(); }

double Reader::Progress() const { return pipeline_->Progress(); }

}  // namespace glyphd
