#include "engine/store/learn.h"

#include <algorithm>

#include "engine/batching/question.h"

namespace glyphd {

// Each slice is scored in one go against the library as the earlier slices left it, then settled on the host against
// the few entries that it adds itself.
Lesson Learn(Backend& backend, const Snapshot& library, std::span<const Record> requests, Work& work) {
  // Settling costs the slice's size times its additions, and each slice costs launches: aim between the two.
  constexpr std::size_t kPairsPerSlice = 16384;
  constexpr std::size_t kSmallestSlice = 128;
  // Other connections' batches wait for the launch that is running.
  constexpr std::size_t kPairsPerLaunch = std::size_t{1} << 28U;
  constexpr std::size_t kMostAddedParts = 8;

  Lesson lesson;
  lesson.results.reserve(requests.size());
  Snapshot grown = library;
  const Tables& tables = library.GetModel().tables;
  std::vector<Record> fresh;
  for (std::size_t slice_size = kSmallestSlice; lesson.results.size() < requests.size();) {
    const std::size_t done = lesson.results.size();
    const auto slice = requests.subspan(done, std::min(slice_size, requests.size() - done));
    const std::vector<Result> earlier = Answer(backend, grown, {}, slice, nullptr, work).results;
    const std::uint32_t first_id = grown.NextId();
    fresh.clear();
    for (std::size_t row = 0; row < slice.size() && row * fresh.size() < 8 * kPairsPerSlice; ++row) {
      const Record& request = slice[row];
      Result best = earlier[row];
      for (std::uint32_t index = 0; index < fresh.size() && first_id + index < request.limit; ++index) {
        if ((fresh[index].classes & request.classes) == 0) continue;
        const std::uint32_t score =
            AddCellsUpTo(tables, request, fresh[index], ScoreOfMetrics(tables, request, fresh[index]), best.score);
        if (score < best.score) best = {first_id + index, static_cast<std::uint16_t>(score)};
      }
      if (!best.Matched()) {
        best.id = first_id + fresh.size();
        fresh.push_back(request);
        lesson.added.push_back(done + row);
      }
      lesson.results.push_back(best);
    }
    if (lesson.results.size() == requests.size()) break;

    grown.Add(fresh);
    // Merging a large library is the catalog's job, and this one is thrown away; but each part costs a launch.
    const bool repays =
        library.Size() <= requests.size() || grown.Parts().size() > library.Parts().size() + kMostAddedParts;
    if (repays && grown.WantsMerge()) grown.ApplyMerged(grown.BuildMerged());
    slice_size = slice_size * fresh.size() > kPairsPerSlice ? slice_size * 3 / 4 : slice_size * 3 / 2;
    slice_size = std::clamp(std::min(slice_size, kPairsPerLaunch / (grown.Size() + 1)), kSmallestSlice, kPairsPerSlice);
  }
  return lesson;
}

}  // namespace glyphd
