#include "engine/opencl/tune_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/cpu/host.h"
#include "engine/scoring/audit.h"
#include "engine/scoring/samples.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

constexpr double kClearGain = 0.97;  // A smaller one is noise
constexpr double kHopeless = 1.3;

// Seconds. Throws Error (kDevice) for a wrong answer.
double TimeLoad(Backend& backend, const Model& model, const TuningLoad& load) {
  std::vector<Result> results(load.requests.size());
  Work work;
  const auto start = std::chrono::steady_clock::now();
  backend.Best({model, *load.segment, load.requests}, {}, results, work);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (results != load.expected) throw Error(ErrorKind::kDevice, "wrong answers");
  return took.count();
}

// The challenger's time over the holder's, as a geometric mean over the loads. They run by turns and the best run of
// each counts, so whatever else the machine does weighs on neither.
double Duel(Backend& challenger, Backend& holder, const Model& model, std::span<const TuningLoad> loads, int rounds) {
  double product = 1;
  for (const TuningLoad& load : loads) {
    double challenger_time = HUGE_VAL;
    double holder_time = HUGE_VAL;
    for (int round = 0; round < rounds; ++round) {
      challenger_time = std::min(challenger_time, TimeLoad(challenger, model, load));
      holder_time = std::min(holder_time, TimeLoad(holder, model, load));
    }
    product *= challenger_time / holder_time;
  }
  return std::pow(product, 1.0 / static_cast<double>(loads.size()));
}

std::shared_ptr<Backend> OpenChecked(const Tuning& tuning, const Model& model, std::span<const TuningLoad> loads,
                                     const SearchOptions& options) {
  std::shared_ptr<Backend> backend = options.open(tuning);
  if (!PassesSelfTest(*backend, model)) throw Error(ErrorKind::kDevice, "wrong answers");
  for (const TuningLoad& load : loads) TimeLoad(*backend, model, load);
  return backend;
}

}  // namespace

TuningLoad::TuningLoad(const Model& model, std::vector<Record> library, std::vector<Record> load_requests)
    : segment(SegmentOf(std::move(library), model.tables)),
      requests(std::move(load_requests)),
      expected(requests.size()) {
  Work work;
  MakeHostBackend()->Best({model, *segment, requests}, {}, expected, work);
}

SearchResult SearchTunings(const Model& model, std::span<const TuningLoad> loads, const SearchOptions& options) {
  const auto deadline = std::chrono::steady_clock::now() + options.time_limit;
  Tuning defaults;
  for (const auto& [name, values] : options.space) defaults[name] = values.front();
  const std::shared_ptr<Backend> untuned = OpenChecked(defaults, model, loads, options);

  SearchResult result{.winner = defaults};
  std::shared_ptr<Backend> holder = untuned;
  std::set<Tuning> seen{defaults};
  const auto wins = [&](const Tuning& tuning) {
    Trial trial{.tuning = tuning};
    try {
      const std::shared_ptr<Backend> challenger = OpenChecked(tuning, model, loads, options);
      trial.ratio = Duel(*challenger, *holder, model, loads, 2);
      if (trial.ratio < kHopeless) trial.ratio = Duel(*challenger, *holder, model, loads, 5);
      if (trial.ratio < kClearGain) holder = challenger;
    } catch (const Error& error) {
      trial = {.tuning = tuning, .rejection = error.what()};
    }
    options.tried(trial);
    return trial.ratio < kClearGain;
  };

  for (Tuning before; before != result.winner;) {
    before = result.winner;
    for (const auto& [name, values] : options.space) {
      for (const std::uint32_t value : values) {
        Tuning tuning = result.winner;
        tuning[name] = value;
        if (!seen.insert(tuning).second) continue;
        result.complete = std::chrono::steady_clock::now() < deadline;
        if (result.complete && wins(tuning)) result.winner = tuning;
      }
    }
  }

  if (holder != untuned) result.default_ratio = Duel(*untuned, *holder, model, loads, 9);
  return result.default_ratio * kClearGain > 1 ? result : SearchResult{.winner = defaults, .complete = result.complete};
}

}  // namespace glyphd
