// Times SCORE in process on the default OpenCL device, from host memory to host memory, and checks every answer.
//
//   gpu_bench MODEL LIBRARY.npy REQUESTS.npy RESULTS.npy KERNEL...
//
// A kernel is "auto", a variant's name, or a name with settings: gpu-mma,work_group_size=256. Prints a line of JSON for
// each, and leaves the right answers in RESULTS.npy. With GLYPHD_BENCH_TOP=k it times TOP k instead.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <future>
#include <sstream>
#include <thread>

#include "engine/batching/question.h"
#include "engine/opencl/opencl.h"
#include "engine/scoring/host.h"
#include "engine/scoring/reference.h"
#include "glyphd/error.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

// From the host backend, of which the serial loop checks every 64th.
std::vector<Result> RightAnswers(const Snapshot& library, const Question& question, std::span<const Record> requests) {
  const auto host = MakeHostBackend();
  const auto reference = MakeReferenceBackend();
  std::vector<Result> results(requests.size() * question.k);
  const std::size_t threads = std::max(1U, std::thread::hardware_concurrency());
  const auto answer_from = [&](std::size_t first) {
    Work work;
    for (std::size_t row = first; row < requests.size(); row += threads) {
      const auto by = [&](Backend& backend) {
        return Answer(backend, library, question, requests.subspan(row, 1), nullptr, work).results;
      };
      const std::vector<Result> own = by(*host);
      std::ranges::copy(own, &results[row * question.k]);
      if (row / threads % 64 == 0 && own != by(*reference)) throw Error(ErrorKind::kDevice, "the host is wrong");
    }
  };
  std::vector<std::future<void>> shares;
  shares.reserve(threads);
  for (std::size_t first = 0; first < threads; ++first)
    shares.push_back(std::async(std::launch::async, answer_from, first));
  for (std::future<void>& share : shares) share.get();
  return results;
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

void TimeKernel(const std::string& kernel, const Snapshot& library, const Question& question,
                std::span<const Record> requests, const std::vector<Result>& expected) {
  constexpr int kWarmUps = 2;
  constexpr int kMostRuns = 41;
  constexpr Milliseconds kEnough{300};
  const auto backend = MakeOpenClBackend(OptionsFor(kernel));
  std::vector<std::pair<Milliseconds, Milliseconds>> times;  // Whole, and on the device
  Milliseconds spent{};
  for (int run = -kWarmUps; run < kMostRuns && (run < 3 || spent < kEnough); ++run) {
    Work work;
    const auto start = std::chrono::steady_clock::now();
    const Answers answers = Answer(*backend, library, question, requests, nullptr, work);
    const Milliseconds took = std::chrono::steady_clock::now() - start;
    if (answers.results != expected) throw Error(ErrorKind::kDevice, "wrong answers");
    if (run < 0) continue;
    times.emplace_back(took, work.kernel);
    spent += took;
  }
  std::ranges::sort(times);
  const auto [whole, on_device] = times[times.size() / 2];
  fmt::print("{{\"kernel\": \"{}\", \"variant\": \"{}\", \"ms\": {:.3f}, \"kernel_ms\": {:.3f}}}\n", kernel,
             backend->Variant(library.GetModel()), whole.count(), on_device.count());
  std::fflush(stdout);
}

int RunGpuBench(const std::vector<std::string>& arguments) {
  std::ostringstream model;
  model << std::ifstream(arguments[0]).rdbuf();
  Snapshot library(Model::Parse(model.str()), "");
  library.Add(NpyReader(arguments[1]).ReadRecords(kNoLimit));
  if (library.WantsMerge()) library.ApplyMerged(library.BuildMerged());
  const std::vector<Record> requests = NpyReader(arguments[2]).ReadRecords(kNoLimit);
  const char* top = std::getenv("GLYPHD_BENCH_TOP");
  const Question question{.k = top != nullptr ? static_cast<std::uint32_t>(std::stoul(top)) : 1};
  const std::vector<Result> expected = RightAnswers(library, question, requests);
  std::ofstream file(arguments[3], std::ios::binary);
  NpyWriter writer(file, kNpyResult);
  writer.Append(std::as_bytes(std::span(expected)), expected.size());
  writer.Finish();

  int status = 0;
  for (const std::string& kernel : std::span(arguments).subspan(4)) {
    try {
      TimeKernel(kernel, library, question, requests, expected);
    } catch (const Error& error) {
      fmt::print(stderr, "{}: {}\n", kernel, error.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace
}  // namespace glyphd

int main(int argc, char** argv) try {
  if (argc > 5) return glyphd::RunGpuBench({argv + 1, argv + argc});
  std::fputs("usage: gpu_bench MODEL LIBRARY.npy REQUESTS.npy RESULTS.npy KERNEL...\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 1;
}
