#include "engine/cpu/kernel.h"

#include <algorithm>
#include <cstring>

#include "engine/cpu/costs.h"
#include "glyphd/error.h"

namespace glyphd {
namespace {

// The more matches a request keeps, the more places it must see before they are good enough to rule much out. Other
// labels may lie far off, unless a margin leaves them out.
void ChooseHomes(cpu_layout::Launch& launch) {
  const bool looks_far = launch.has_groups != 0 && launch.k > 2 && launch.margin == kLoosestBound;
  launch.home_branches = looks_far ? 4 : 1;
  launch.home_leaves = launch.k == 1 ? 1 : 3;
}

const AttachmentKey<std::shared_ptr<const AlignedBytes>>& TilesKey(const CpuVariant& variant) {
  static const cpu_layout::Grid<AttachmentKey<std::shared_ptr<const AlignedBytes>>, 3, 2> kKeys;
  return kKeys[static_cast<std::size_t>(variant.scorer)][variant.Lanes() / 64];
}

}  // namespace

const std::shared_ptr<const AlignedBytes>& CpuKernel::TilesOf(const Segment& segment) const {
  if (segment.Size() > cpu_layout::kMostEntries) throw Error(ErrorKind::kLimit, "a segment has too many entries");
  return segment.attachments.Get(TilesKey(variant_), [&] {
    return std::make_shared<const AlignedBytes>(PackTiles(segment, variant_.scorer, variant_.Lanes()));
  });
}

bool CpuKernel::HasTiles(const Segment& segment) const {
  return segment.attachments.Find(TilesKey(variant_)) != nullptr;
}

const cpu_layout::Costs& CpuKernel::CostsOf(const Model& model) {
  static const AttachmentKey<cpu_layout::Costs> kKey;
  return model.attachments.Get(kKey, [&] { return PackCosts(model.tables); });
}

const AlignedBytes& CpuKernel::GroupsOf(const Column& groups, const Segment& segment) {
  static const AttachmentKey<AlignedBytes> kKey;
  return groups.attachments->Get(kKey, [&] { return PackGroups(segment, groups.words); });
}

std::uint32_t CpuKernel::RequestsPerItem(const cpu_layout::Launch& launch, std::size_t items) const {
  const std::size_t most = launch.has_shortlists != 0 ? 64 : std::max(launch.entries / 4, 1024U);
  const std::size_t round =
      items * std::min<std::size_t>({most, slots_, cpu_layout::kMostKeys / std::max(launch.row_keys, 1U)});
  const std::size_t shares = (launch.requests + round - 1) / round * items;
  return (launch.requests + shares - 1) / shares;
}

void CpuKernel::Start(const Scan& scan, cpu_layout::Launch launch, const Column* groups, std::size_t output_bytes,
                      Work& work, const auto& take) {
  launch.requests = scan.requests.size();
  launch.row_keys = launch.k <= cpu_layout::kFewKeys ? launch.k : (launch.k + 15) / 16 * 16;
  launch.sieve = sieve_ ? 1 : 0;
  launch.entries = scan.segment.Size();
  launch.has_eligible = scan.eligible != nullptr ? 1 : 0;
  launch.has_groups = groups != nullptr ? 1 : 0;
  launch.has_shortlists = scan.shortlists != nullptr ? 1 : 0;
  if (sieve_ && launch.k != 0) ChooseHomes(launch);
  const auto count_and_take = [&](const cpu_layout::Counters& counters, const std::byte* output) {
    const std::uint64_t pairs = scan.Pairs();
    work.pairs += pairs;
    if (scan.shortlists == nullptr) work.skipped_pairs += pairs - std::min(pairs, counters.pairs);
    take(counters, output);
  };
  Run(scan, launch, groups, output_bytes, work, std::cref(count_and_take));
}

void CpuKernel::Best(const Scan& scan, const Ranking& ranking, std::span<Result> results, Work& work) {
  Start(scan, {.k = ranking.k, .margin = ranking.margin}, ranking.groups, results.size_bytes(), work,
        [&](const cpu_layout::Counters& /*counters*/, const std::byte* output) {
          std::memcpy(results.data(), output, results.size_bytes());
        });
}

bool CpuKernel::Below(const Scan& scan, std::size_t max_matches, std::vector<Match>& matches, Work& work) {
  constexpr std::size_t kMostMatches = std::size_t{1} << 30U;  // Leaves the 32-bit counter room to overshoot
  // Room that is not used costs nothing, since its pages are never touched, and too little costs a second run.
  constexpr std::size_t kFirstRoom = std::size_t{1} << 21U;
  const auto allowed =
      static_cast<std::uint32_t>(std::min(max_matches - std::min(max_matches, matches.size()), kMostMatches));
  std::uint32_t room = 0;
  std::uint32_t count = std::min<std::uint64_t>({scan.Pairs(), allowed, kFirstRoom + 8 * scan.requests.size()});
  const auto take = [&](const cpu_layout::Counters& counters, const std::byte* output) {
    count = counters.matches;
    if (count > scan.Pairs()) throw Error(ErrorKind::kDevice, "the device counted more matches than candidates");
    if (count > room) return;
    const std::span found(reinterpret_cast<const Match*>(output), count);
    const auto stray = [&](const Match& match) {
      return match.request >= scan.requests.size() || match.id > scan.segment.ids.back();
    };
    if (std::ranges::any_of(found, stray)) throw Error(ErrorKind::kDevice, "the device gave a match out of range");
    matches.insert(matches.end(), found.begin(), found.end());
  };
  do {
    room = count;
    Start(scan, {.match_room = room, .give_up_at = allowed + 1}, nullptr, room * sizeof(Match), work, take);
  } while (count > room && count <= allowed);
  return count <= allowed;
}

}  // namespace glyphd
