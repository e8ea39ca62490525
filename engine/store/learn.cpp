#include "engine/store/learn.h"

#include <algorithm>

namespace glyphd {

// The requests go in slices. Each is scored in one go against the library as the earlier slices left it; then each of
// its requests is compared here with the few entries that the slice itself has added so far.
LearnPlan PlanLearn(const ScoreFunction& score, const Snapshot& library, std::span<const Record> requests) {
  // Those comparisons number the slice's size times its additions, but small slices cost more launches.
  constexpr std::size_t kPairsPerSlice = 16384;
  constexpr std::size_t kSmallestSlice = 128;
  constexpr std::size_t kMostAddedParts = 8;

  LearnPlan plan;
  plan.results.reserve(requests.size());
  Snapshot grown = library;
  const Tables& tables = library.GetModel().tables;
  std::vector<Record> fresh;
  for (std::size_t slice_size = kSmallestSlice; plan.results.size() < requests.size();) {
    const std::size_t done = plan.results.size();
    const auto slice = requests.subspan(done, std::min(slice_size, requests.size() - done));
    const std::vector<Result> earlier = score(std::make_shared<const Snapshot>(grown), slice);
    const std::uint32_t first_id = grown.NextId();
    fresh.clear();
    for (std::size_t row = 0; row < slice.size() && row * fresh.size() < 8 * kPairsPerSlice; ++row) {
      const Record& request = slice[row];
      Result best = earlier[row];
      for (std::uint32_t index = 0; index < fresh.size() && first_id + index < request.limit; ++index) {
        if ((fresh[index].classes & request.classes) == 0) continue;
        const std::uint32_t sum =
            AddCellsUpTo(tables, request, fresh[index], ScoreOfMetrics(tables, request, fresh[index]), best.score);
        if (sum < best.score) best = {first_id + index, static_cast<std::uint16_t>(sum)};
      }
      if (!best.Matched()) {
        best.id = first_id + fresh.size();
        fresh.push_back(request);
        plan.added.push_back(done + row);
      }
      plan.results.push_back(best);
    }
    if (plan.results.size() == requests.size()) break;

    grown.Add(fresh);
    // Each part costs a launch. But `grown` is thrown away, so a large library is merged only once it has many.
    const bool repays =
        library.Size() <= requests.size() || grown.Parts().size() > library.Parts().size() + kMostAddedParts;
    if (repays && grown.WantsMerge()) grown.ApplyMerged(grown.BuildMerged());
    slice_size = slice_size * fresh.size() > kPairsPerSlice ? slice_size * 3 / 4 : slice_size * 3 / 2;
    slice_size = std::clamp(slice_size, kSmallestSlice, kPairsPerSlice);
  }
  return plan;
}

}  // namespace glyphd
