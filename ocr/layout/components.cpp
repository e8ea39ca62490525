#include "ocr/layout/components.h"

#include <leptonica/allheaders.h>

#include <bit>
#include <numeric>

#include "ocr/base/refuse.h"

namespace glyphd::reader {

Components::Components(Pix& ink, Corners corners) : page_{0, 0, pixGetWidth(&ink), pixGetHeight(&ink)} {
  FindRuns(ink);
  Connect(corners);
  Group();
}

std::uint64_t Components::Digest() const {
  std::uint64_t digest = 0;
  for (const InkRun& run : runs_) {
    for (const int value : {run.y, run.left, run.right}) digest = std::rotl((digest + value) * 0x9E3779B97F4A7C15, 29);
  }
  return digest | 1;
}

std::span<const InkRun> Components::Runs(int y, int left, int right) const {
  const InkRun* end = runs_.data() + row_starts_[y + 1];
  const InkRun* first =
      std::partition_point(runs_.data() + row_starts_[y], end, [&](const InkRun& run) { return run.right <= left; });
  return {first, std::find_if(first, end, [&](const InkRun& run) { return run.left >= right; })};
}

std::span<const InkRun> Components::RunsOf(int component, int top, int bottom) const {
  const std::span<const InkRun> all(grouped_.data() + group_starts_[component],
                                    grouped_.data() + group_starts_[component + 1]);
  if (all.front().y >= top && all.back().y < bottom) return all;
  return {std::ranges::lower_bound(all, top, {}, &InkRun::y), std::ranges::lower_bound(all, bottom, {}, &InkRun::y)};
}

Image Components::CutOut(int component, const Box& box) const {
  return OwnImage(pixThresholdToBinary(ToImage(Paint({&component, 1}, box)).get(), 1));
}

Picture Components::Paint(std::span<const int> components, const Box& box) const {
  Picture picture{std::max(box.Width(), 1), std::max(box.Height(), 1)};
  picture.pixels.assign(static_cast<std::size_t>(picture.width) * picture.height, 255);
  for (const int component : components) {
    for (const InkRun& run : RunsOf(component, box.top, box.bottom)) {
      const int left = std::max(run.left, box.left);
      const int length = std::min(run.right, box.right) - left;
      if (length > 0) std::fill_n(&picture.pixels[(run.y - box.top) * picture.width + left - box.left], length, 0);
    }
  }
  return picture;
}

std::vector<int> Components::Divide(int component, int y) {
  const auto [left, top, right, bottom] = components_[component].box;
  std::vector<int> added;
  for (const Box& box : {Box{left, top, right, y}, Box{left, y, right, bottom}}) {
    const Components parts(*CutOut(component, box));
    for (int part = 0; part < std::ssize(parts.All()); ++part) {
      added.push_back(static_cast<int>(components_.size()));
      components_.emplace_back(parts.All()[part]).box = parts.All()[part].box.Moved(box.left, box.top);
      for (const InkRun& run : parts.RunsOf(part))
        grouped_.push_back({run.left + box.left, run.right + box.left, run.y + box.top, added.back()});
      group_starts_.push_back(grouped_.size());
    }
  }
  return added;
}

void Components::Draw(int component, bool ink, Pix& image) const {
  for (const auto& [left, right, y, own] : RunsOf(component))
    pixRasterop(&image, left, y, right - left, 1, ink ? PIX_SET : PIX_CLR, nullptr, 0, 0);
}

// Until Connect is done, InkRun::component is an earlier run of the same component, or the run itself.
void Components::FindRuns(Pix& ink) {
  constexpr std::size_t kMaxRuns = 20'000'000;
  pixSetPadBits(&ink, 0);
  const int words = pixGetWpl(&ink);
  const l_uint32* row = pixGetData(&ink);
  for (int y = 0; y < page_.bottom; ++y, row += words) {
    if (runs_.size() > kMaxRuns) RefuseInput("the image is noise or halftone, not text: over {} runs of ink", kMaxRuns);
    row_starts_.push_back(runs_.size());
    bool inside = false;
    for (int word = 0; word < words; ++word) {
      // A bit is set where a pixel differs from the one on its left.
      l_uint32 edges = row[word] ^ (row[word] >> 1U | static_cast<l_uint32>(inside) << 31U);
      for (; edges != 0; inside = !inside) {
        const int bit = std::countl_zero(edges);
        edges ^= 0x80000000U >> bit;
        if (inside) {
          runs_.back().right = 32 * word + bit;
        } else {
          runs_.push_back({32 * word + bit, page_.right, y, static_cast<int>(runs_.size())});
        }
      }
    }
  }
  row_starts_.push_back(runs_.size());
}

void Components::Connect(Corners corners) {
  const int reach = corners == Corners::kTouch ? 1 : 0;
  std::vector<int> loops;  // For each hole, a run of its component
  const auto root = [this](std::size_t start) {
    auto run = static_cast<int>(start);
    while (runs_[run].component != run) run = runs_[run].component = runs_[runs_[run].component].component;
    return run;
  };
  for (int y = 1; y < page_.bottom; ++y) {
    std::size_t above = row_starts_[y - 1];
    std::size_t below = row_starts_[y];
    while (above < row_starts_[y] && below < row_starts_[y + 1]) {
      if (runs_[above].left < runs_[below].right + reach && runs_[below].left < runs_[above].right + reach) {
        const auto [first, second] = std::minmax({root(above), root(below)});
        runs_[second].component = first;
        if (first == second) loops.push_back(first);
      }
      ++(runs_[above].right < runs_[below].right ? above : below);
    }
  }
  for (int y = 0; y < page_.bottom; ++y) {
    for (std::size_t index = row_starts_[y]; index < row_starts_[y + 1]; ++index) {
      InkRun& run = runs_[index];
      const Box box{run.left, y, run.right, y + 1};
      if (run.component == static_cast<int>(index)) {
        run.component = static_cast<int>(components_.size());
        components_.push_back({box});
      } else {
        run.component = runs_[run.component].component;  // An earlier run, so already numbered
      }
      Component& component = components_[run.component];
      component.box = component.box.Union(box);
      component.ink += box.Width();
      ++component.runs;
    }
  }
  for (const int run : loops) ++components_[runs_[run].component].holes;
}

void Components::Group() {
  group_starts_.resize(components_.size() + 1);
  for (const InkRun& run : runs_) ++group_starts_[run.component + 1];
  std::partial_sum(group_starts_.begin(), group_starts_.end(), group_starts_.begin());
  std::vector<std::size_t> next = group_starts_;
  grouped_.resize(runs_.size());
  for (const InkRun& run : runs_) grouped_[next[run.component]++] = run;
}

}  // namespace glyphd::reader
