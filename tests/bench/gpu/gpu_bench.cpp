// Times the OpenCL backend on the default device, from host memory to host memory, and checks every answer.
//
//   gpu_bench MODEL LIBRARY.npy REQUESTS.npy RESULTS.npy [QUESTION...] KERNEL...
//
// A question is SCORE (the default), "TOP k [DISTINCT] [MARGIN d]", "WITHIN bound" or "IDS count". An entry's label is
// the nearest of the library's first 60. A kernel is "auto", a variant's name, or a name with settings, such as
// gpu-mma,work_group_size=256. Prints a line of JSON for each pair, and leaves the answers to SCORE in RESULTS.npy.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <random>
#include <sstream>
#include <thread>

#include "engine/cpu/host.h"
#include "engine/opencl/opencl.h"
#include "engine/scoring/samples.h"
#include "glyphd/error.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Load {
  std::shared_ptr<const Model> model;
  std::unique_ptr<const Segment> segment;
  std::vector<Record> requests;
  Column groups;
};

// A question, and the host backend's answers to it.
class Exercise {
 public:
  Exercise(const Load& load, const std::string& question) : load_(load), requests_(load.requests) {
    std::istringstream words(question);
    std::uint32_t number = 0;
    for (std::string word; words >> word;) {
      if (word == "TOP") words >> ranking_.k;
      if (word == "MARGIN") words >> ranking_.margin;
      if (word == "DISTINCT") ranking_.groups = &load.groups;
      if (word == "WITHIN" && words >> number) Bound(number);
      if (word == "IDS" && words >> number) List(number);
    }
    expected_.resize(requests_.size() * ranking_.k);
    const auto host = MakeHostBackend();
    const std::size_t share = requests_.size() / std::max(1U, std::thread::hardware_concurrency()) + 1;
    std::vector<std::future<std::uint64_t>> sums;
    for (std::size_t first = 0; first < requests_.size(); first += share) {
      sums.push_back(std::async(std::launch::async, [&, first] {
        std::vector<Match> matches;
        Work work;
        Ask(*host, first, std::min(share, requests_.size() - first), expected_, matches, work);
        return Checksum(matches, first);
      }));
    }
    for (auto& sum : sums) checksum_ += sum.get();
  }

  [[nodiscard]] const std::vector<Result>& Expected() const { return expected_; }

  // The median time, as a whole and on the device.
  [[nodiscard]] std::pair<Milliseconds, Milliseconds> Time(Backend& backend) const {
    constexpr int kWarmUps = 2;
    constexpr int kMostRuns = 21;
    constexpr Milliseconds kEnough{200};
    std::vector<std::pair<Milliseconds, Milliseconds>> times;
    Milliseconds spent{};
    for (int run = -kWarmUps; run < kMostRuns && (run < 3 || spent < kEnough); ++run) {
      std::vector<Result> results(expected_.size());
      std::vector<Match> matches;
      Work work;
      const auto start = std::chrono::steady_clock::now();
      Ask(backend, 0, requests_.size(), results, matches, work);
      const Milliseconds took = std::chrono::steady_clock::now() - start;
      if (results != expected_ || Checksum(matches, 0) != checksum_) throw Error(ErrorKind::kDevice, "wrong answers");
      if (run < 0) continue;
      times.emplace_back(took, work.kernel);
      spent += took;
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  void Bound(std::uint16_t bound) {
    within_ = true;
    for (Record& request : requests_) request.bound = bound;
  }

  void List(std::uint32_t count) {
    std::minstd_rand random;
    for (std::uint32_t row = 0; row < requests_.size(); ++row) ranges_.push_back({row * count, count});
    std::generate_n(std::back_inserter(ids_), requests_.size() * count,
                    [&] { return random() % load_.segment->Size(); });
  }

  // Matches come in any order, and this does not depend on it.
  static std::uint64_t Checksum(const std::vector<Match>& matches, std::size_t first_request) {
    std::uint64_t sum = 0;
    for (const Match& match : matches) sum += (first_request + match.request + 1) * (match.id + 1) * (match.score + 1);
    return sum;
  }

  void Ask(Backend& backend, std::size_t first, std::size_t count, std::span<Result> results,
           std::vector<Match>& matches, Work& work) const {
    Scan scan{*load_.model, *load_.segment, std::span(requests_).subspan(first, count)};
    Shortlists shortlists;
    if (!ranges_.empty()) scan.shortlists = &(shortlists = {ids_, std::span(ranges_).subspan(first, count)});
    if (within_) {
      backend.Below(scan, scan.Pairs(), matches, work);
    } else {
      backend.Best(scan, ranking_, results.subspan(first * ranking_.k, count * ranking_.k), work);
    }
  }

  const Load& load_;
  std::vector<Record> requests_;
  Ranking ranking_;
  bool within_ = false;
  std::vector<std::uint32_t> ids_;
  std::vector<Shortlists::Range> ranges_;
  std::vector<Result> expected_;
  std::uint64_t checksum_ = 0;
};

Load ReadLoad(const std::vector<std::string>& paths) {
  std::ostringstream text;
  text << std::ifstream(paths[0]).rdbuf();
  Load load{.model = Model::Parse(text.str()), .requests = NpyReader(paths[2]).ReadRecords(kNoLimit)};
  const std::vector<Record> entries = NpyReader(paths[1]).ReadRecords(kNoLimit);
  const auto namers = std::span(entries).first(std::min<std::size_t>(60, entries.size()));
  for (const Record& entry : entries) {
    const auto score = [&](const Record& namer) { return Score(load.model->tables, entry, namer); };
    load.groups.words.push_back(std::ranges::min_element(namers, {}, score) - namers.begin());
  }
  load.segment = SegmentOf(entries, load.model->tables);
  return load;
}

OpenClOptions OptionsFor(const std::string& kernel) {
  OpenClOptions options;
  if (kernel == "auto") return options;
  std::istringstream words(kernel);
  std::getline(words, options.variant, ',');
  for (std::string name, value; std::getline(words, name, '=') && std::getline(words, value, ',');) {
    options.tunings[options.variant][name] = std::stoul(value);
  }
  return options;
}

int RunGpuBench(const std::vector<std::string>& arguments) {
  const Load load = ReadLoad(arguments);
  std::vector<std::string> questions;
  std::vector<std::pair<std::string, std::unique_ptr<Backend>>> kernels;
  for (const std::string& word : std::span(arguments).subspan(4)) {
    if (word[0] >= 'a') {
      kernels.emplace_back(word, MakeOpenClBackend(OptionsFor(word)));
    } else {
      questions.push_back(word);
    }
  }
  if (questions.empty()) questions = {"SCORE"};

  int status = 0;
  for (const std::string& question : questions) {
    const Exercise exercise(load, question);
    if (question == "SCORE") {
      std::ofstream file(arguments[3], std::ios::binary);
      NpyWriter writer(file, kNpyResult);
      writer.Append(std::as_bytes(std::span(exercise.Expected())), exercise.Expected().size());
      writer.Finish();
    }
    for (const auto& [kernel, backend] : kernels) {
      try {
        const auto [whole, on_device] = exercise.Time(*backend);
        fmt::print(R"({{"question": "{}", "kernel": "{}", "variant": "{}", "ms": {:.3f}, "kernel_ms": {:.3f}}})"
                   "\n",
                   question, kernel, backend->Variant(*load.model), whole.count(), on_device.count());
        std::fflush(stdout);
      } catch (const Error& error) {
        fmt::print(stderr, "{} by {}: {}\n", question, kernel, error.what());
        status = 1;
      }
    }
  }
  return status;
}

}  // namespace
}  // namespace glyphd

int main(int argc, char** argv) try {
  if (argc > 5) return glyphd::RunGpuBench({argv + 1, argv + argc});
  std::fputs("usage: gpu_bench MODEL LIBRARY.npy REQUESTS.npy RESULTS.npy [QUESTION...] KERNEL...\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 1;
}
