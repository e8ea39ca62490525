// The baselines and the engine as C functions, so that bench.py can time them turn about with everything else.
#include <algorithm>
#include <chrono>
#include <memory>
#include <span>

#include "client/load/crowd.h"
#include "engine/cpu/host.h"
#include "engine/opencl/opencl.h"
#include "engine/opencl/pocl.h"
#include "tests/engine/answer.h"

namespace glyphd {
namespace {

struct Contender {
  std::unique_ptr<Backend> backend;
  Snapshot library;
  std::string variant;
};

Result SerialBest(const Tables& tables, std::span<const Record> library, const Record& request) {
  Result best{kNoMatch, request.bound};
  for (std::uint32_t id = 0; id < library.size() && id < request.limit; ++id) {
    if ((library[id].classes & request.classes) == 0) continue;
    const std::uint32_t score = Score(tables, request, library[id]);
    if (score < best.score) best = {id, static_cast<std::uint16_t>(score)};
  }
  return best;
}

}  // namespace

extern "C" {

void SerialScore(const char* toml, const Record* library, std::size_t size, const Record* requests, std::size_t count,
                 Result* results) {
  const auto model = Model::Parse(toml);
  for (std::size_t row = 0; row < count; ++row)
    results[row] = SerialBest(model->tables, {library, size}, requests[row]);
}

void SerialLearn(const char* toml, const Record* requests, std::size_t count, Result* results) {
  const auto model = Model::Parse(toml);
  std::vector<Record> library;
  for (std::size_t row = 0; row < count; ++row) {
    results[row] = SerialBest(model->tables, library, requests[row]);
    if (results[row].Matched()) continue;
    results[row].id = library.size();
    library.push_back(requests[row]);
  }
}

// `variant` is "host", a kernel's name, or empty for the pick; `tunable` may be empty.
void* OpenContender(const char* toml, const Record* library, std::size_t size, const char* variant, bool sieve,
                    const char* tunable, std::uint32_t value) {
  PreparePoclEnvironment();
  auto contender = std::make_unique<Contender>(nullptr, Snapshot(Model::Parse(toml), ""));
  contender->library.Add({library, size});
  const Model& model = contender->library.GetModel();
  OpenClOptions options{.variant = *variant != 0 ? variant : VariantsFor("", model).front(), .sieve = sieve};
  if (*tunable != 0) options.tunings[options.variant][tunable] = value;
  contender->backend = options.variant == "host" ? MakeHostBackend() : MakeOpenClBackend(options);
  contender->backend->Prepare(model, contender->library.Parts().front().GetSegment());
  contender->variant = contender->backend->Variant(model);
  return contender.release();
}

const char* ContenderVariant(void* handle) { return static_cast<Contender*>(handle)->variant.c_str(); }

// Returns the share of the candidates that were looked at.
double ContenderScore(void* handle, const Record* requests, std::size_t count, std::size_t batch, std::uint32_t k,
                      Result* results) {
  const Contender& contender = *static_cast<Contender*>(handle);
  Work work;
  for (std::size_t first = 0; first < count; first += batch) {
    const std::span slice(requests + first, std::min(batch, count - first));
    std::ranges::copy(Answer(*contender.backend, contender.library, {.k = k}, slice, nullptr, work).results,
                      results + first * k);
  }
  return 1 - static_cast<double>(work.skipped_pairs) / static_cast<double>(work.pairs);
}

// Python would add more to each than the daemon takes.
bool RoundTrips(const int* sockets, std::size_t callers, const char* commands, std::size_t command_bytes, char* replies,
                std::size_t reply_bytes, std::chrono::nanoseconds* times, std::size_t count) {
  return AskAsCrowd({sockets, callers}, {commands, command_bytes}, {replies, reply_bytes}, {times, count});
}

void CloseContender(void* handle) { delete static_cast<Contender*>(handle); }

}  // extern "C"

}  // namespace glyphd
