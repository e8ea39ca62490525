#include "ocr/recognise/junk.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace glyphd::reader {
namespace {

constexpr float kStretchGap = 2.5F;  // In text sizes
constexpr float kJunkDistance = 16;
constexpr float kLeastStanding = 0.5F;
constexpr std::size_t kFewSteps = 4;  // These make a baseline of their own, so only their distance tells
constexpr float kJunkDistanceOfFew = 22;

bool IsJunk(const Lattice& lattice, std::span<const Step> stretch) {
  constexpr int kOnBaseline = 128;
  float distance = 0;
  float standing = 0;
  for (const Step& step : stretch) {
    const Record& record = lattice.records[step.candidate];
    distance += step.distance;
    standing +=
        record.Knows(kBottom) && std::abs(record.metrics[kBottom] - kOnBaseline) <= 4 && record.metrics[kHeight] >= 24;
  }
  const auto count = static_cast<float>(stretch.size());
  if (stretch.size() <= kFewSteps && distance > kJunkDistanceOfFew * count) return true;
  return distance > kJunkDistance * count && standing < kLeastStanding * count;
}

}  // namespace

std::vector<Step> TakeOutJunk(const Lattice& lattice, Path& path) {
  const std::vector<Step> steps = std::exchange(path.steps, {});
  const auto far_apart = [&](const Step& one, const Step& next) {
    return lattice.Gap(lattice.candidates[one.candidate], lattice.candidates[next.candidate]) > kStretchGap;
  };
  std::vector<Step> junk;
  for (auto first = steps.begin(), end = first; first != steps.end(); first = end) {
    end = std::adjacent_find(first, steps.end(), far_apart);
    if (end != steps.end()) ++end;
    std::vector<Step>& to = IsJunk(lattice, {first, end}) ? junk : path.steps;
    to.insert(to.end(), first, end);
  }
  return junk;
}

}  // namespace glyphd::reader
