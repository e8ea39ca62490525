#include "glyphd/glyphd.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "engine/model/model.h"
#include "glyphd/matcher.h"

struct glyphd_matcher {  // NOLINT(readability-identifier-naming)
  glyphd::Matcher matcher;
};

namespace glyphd {
namespace {

static_assert(sizeof(glyphd_record) == sizeof(Record) && offsetof(glyphd_record, limit) == offsetof(Record, limit));
static_assert(sizeof(glyphd_result) == sizeof(Result) && GLYPHD_METRICS == kMetrics);

thread_local std::array<char, 1024> last_error{};  // Of a fixed size, so that reporting needs no memory

glyphd_status Failure(glyphd_status status, std::string_view cause) noexcept {
  last_error[cause.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

glyphd_status StatusOf(const auto& call) noexcept try {
  call();
  return GLYPHD_OK;
} catch (const Error& error) {
  const ErrorKind kind = error.Kind();
  return Failure(kind == ErrorKind::kInvalid   ? GLYPHD_INVALID
                 : kind == ErrorKind::kLimit   ? GLYPHD_LIMIT
                 : kind == ErrorKind::kStorage ? GLYPHD_STORAGE
                                               : GLYPHD_FAILED,
                 error.what());
} catch (const std::bad_alloc&) {
  return Failure(GLYPHD_LIMIT, "out of memory");
} catch (const std::exception& error) {
  return Failure(GLYPHD_FAILED, error.what());
} catch (...) {
  return Failure(GLYPHD_FAILED, "an OpenCL driver failed");
}

template <typename Value>
Value* NotNull(Value* pointer, const char* name, std::size_t count = 1) {
  if (pointer == nullptr && count > 0) throw Error(ErrorKind::kInvalid, fmt::format("`{}` is NULL", name));
  return pointer;
}

std::span<const Record> RecordsAt(const glyphd_record* records, std::size_t count) {
  return {reinterpret_cast<const Record*>(NotNull(records, "records", count)), count};
}

glyphd_result* CopyResults(std::span<const Result> from, glyphd_result* to) {
  return std::ranges::transform(from, to, [](const Result& each) { return std::bit_cast<glyphd_result>(each); }).out;
}

std::vector<std::string> LabelsAt(const char* const* labels, std::size_t count) {
  std::vector<std::string> texts(labels == nullptr ? 0 : count);
  for (std::size_t at = 0; at < texts.size(); ++at) texts[at] = labels[at] == nullptr ? "" : labels[at];
  return texts;
}

// Calls `question` with the Candidates that `among` stands for.
auto Among(const glyphd_candidates* among, const auto& question) {
  std::vector<std::vector<std::uint32_t>> lists(among == nullptr ? 0 : among->shortlists);
  for (std::size_t list = 0; list < lists.size(); ++list) {
    const std::size_t start = NotNull(among->starts, "starts")[list];
    const std::size_t end = among->starts[list + 1];
    if (end < start) throw Error(ErrorKind::kInvalid, "the starts of the shortlists must ascend");
    lists[list].assign(NotNull(among->ids, "ids", end) + start, among->ids + end);
  }
  return question(Candidates{.labelled = among != nullptr && among->labelled != 0, .ids = lists});
}

std::optional<std::string> ModelOf(const glyphd_options& options) {
  std::string metrics;
  for (std::size_t metric = 0; metric < kMetrics; ++metric) {
    const std::uint16_t* costs = options.metric_costs[metric];
    if (costs == nullptr) continue;
    metrics += fmt::format("metrics.{} = [{}]\n", kMetricNames[metric],
                           fmt::join(costs, costs + Tables::Metric().size(), ","));
  }
  if (options.cell_costs == nullptr && metrics.empty()) {
    return options.model == nullptr ? std::nullopt : std::optional<std::string>(options.model);
  }
  if (options.model != nullptr) throw Error(ErrorKind::kInvalid, "give `model` or costs, not both");
  std::string toml = "cell = [\n";
  for (std::size_t level = 0; level < kLevels; ++level) {
    const std::uint16_t* row = NotNull(options.cell_costs, "cell_costs") + level * kLevels;
    toml += fmt::format("[{}],\n", fmt::join(row, row + kLevels, ","));
  }
  return toml + "]\n" + metrics;
}

MatcherOptions OptionsOf(const glyphd_options* given) {
  if (given == nullptr) return {};
  if (given->size != sizeof(glyphd_options)) {
    throw Error(ErrorKind::kInvalid, "`size` must be sizeof(glyphd_options), from a header no newer than this library");
  }
  MatcherOptions options{.model = ModelOf(*given)};
  if (given->encoder != nullptr) options.encoder = given->encoder;
  if (given->directory != nullptr) options.directory = given->directory;
  if (given->library != nullptr) options.library = given->library;
  if (given->backend != nullptr) options.backend = given->backend;
  if (given->device != nullptr) options.device = given->device;
  return options;
}

auto& MatcherIn(auto* handle) { return NotNull(handle, "matcher")->matcher; }

}  // namespace
}  // namespace glyphd

using namespace glyphd;

const char* glyphd_version(void) { return GLYPHD_VERSION; }

const char* glyphd_last_error(void) { return last_error.data(); }

glyphd_status glyphd_open(const glyphd_options* options, glyphd_matcher** matcher) {
  return StatusOf([&] {
    *NotNull(matcher, "matcher") = nullptr;
    *matcher = new glyphd_matcher{Matcher(OptionsOf(options))};
  });
}

void glyphd_close(glyphd_matcher* matcher) { delete matcher; }

glyphd_status glyphd_score(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count,
                           const glyphd_candidates* among, glyphd_result* results) {
  return glyphd_top(matcher, requests, count, 1, 0, GLYPHD_LOOSEST, among, results);
}

glyphd_status glyphd_top(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count, uint32_t k,
                         int distinct, uint16_t margin, const glyphd_candidates* among, glyphd_result* results) {
  return StatusOf([&] {
    NotNull(results, "results", count);
    Among(among, [&](const Candidates& candidates) {
      CopyResults(MatcherIn(matcher).Top(RecordsAt(requests, count), k, distinct != 0, candidates, margin), results);
    });
  });
}

glyphd_status glyphd_within(const glyphd_matcher* matcher, const glyphd_record* requests, size_t count,
                            const glyphd_candidates* among, glyphd_result** matches, size_t* starts) {
  return StatusOf([&] {
    *NotNull(matches, "matches") = nullptr;
    *NotNull(starts, "starts") = 0;
    const auto lists = Among(among, [&](const Candidates& candidates) {
      return MatcherIn(matcher).Within(RecordsAt(requests, count), candidates);
    });
    for (std::size_t at = 0; at < count; ++at) starts[at + 1] = starts[at] + lists[at].size();
    *matches = static_cast<glyphd_result*>(std::calloc(starts[count] + 1, sizeof(glyphd_result)));
    if (*matches == nullptr) throw std::bad_alloc();
    glyphd_result* end = *matches;
    for (const std::vector<Result>& list : lists) end = CopyResults(list, end);
  });
}

glyphd_status glyphd_add(glyphd_matcher* matcher, const glyphd_record* records, size_t count, const char* const* labels,
                         uint32_t* first_id) {
  return StatusOf([&] {
    const std::uint32_t first = MatcherIn(matcher).Add(RecordsAt(records, count), LabelsAt(labels, count));
    if (first_id != nullptr) *first_id = first;
  });
}

glyphd_status glyphd_learn(glyphd_matcher* matcher, const glyphd_record* records, size_t count,
                           const char* const* labels, glyphd_result* results) {
  return StatusOf([&] {
    NotNull(results, "results", count);
    CopyResults(MatcherIn(matcher).Learn(RecordsAt(records, count), LabelsAt(labels, count)), results);
  });
}

glyphd_status glyphd_remove(glyphd_matcher* matcher, const uint32_t* ids, size_t count) {
  return StatusOf([&] { MatcherIn(matcher).Remove({NotNull(ids, "ids", count), count}); });
}

glyphd_status glyphd_size(const glyphd_matcher* matcher, size_t* size) {
  return StatusOf([&] { *NotNull(size, "size") = MatcherIn(matcher).Describe().size; });
}

glyphd_status glyphd_label(const glyphd_matcher* matcher, uint32_t id, char label[GLYPHD_LABEL_SIZE]) {
  return StatusOf([&] {
    const std::optional<std::string> text = MatcherIn(matcher).LabelOf(id);
    if (!text) throw Error(ErrorKind::kInvalid, fmt::format("the library has no entry with id {}", id));
    std::memcpy(NotNull(label, "label"), text->c_str(), text->size() + 1);
  });
}

glyphd_status glyphd_encode(const uint8_t* pixels, int width, int height, glyphd_record* record) {
  return StatusOf([&] {
    const std::size_t count = static_cast<std::size_t>(std::max(width, 0)) * std::max(height, 0);
    *NotNull(record, "record") =
        std::bit_cast<glyphd_record>(Encode({{NotNull(pixels, "pixels", count), count}, width, height}));
  });
}
