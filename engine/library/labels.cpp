#include "engine/library/labels.h"

#include <fmt/core.h>

#include <array>
#include <string>

#include "glyphd/error.h"
#include "proto/utf8.h"

namespace glyphd {
namespace {

// 256 labels of 255 bytes keep a page's offsets within 16 bits.
constexpr std::uint32_t kPageLabels = 256;
constexpr std::uint32_t kShelfPages = 256;
constexpr std::uint32_t kShelfLabels = kPageLabels * kShelfPages;

}  // namespace

struct Labels::Page {
  [[nodiscard]] std::string_view Get(std::uint32_t slot) const {
    return std::string_view(text).substr(starts[slot], starts[slot + 1] - starts[slot]);
  }

  std::array<std::uint16_t, kPageLabels + 1> starts{};
  std::string text;
};

struct Labels::Shelf {
  std::array<std::shared_ptr<const Page>, kShelfPages> pages;
};

void CheckLabel(std::string_view label) {
  if (label.size() > kMaxLabelBytes) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("a label is at most {} bytes; one has {}", kMaxLabelBytes, label.size()));
  }
  if (!IsUtf8(label)) throw Error(ErrorKind::kInvalid, "a label is not valid UTF-8");
}

std::string_view Labels::Get(std::uint32_t id) const {
  const auto shelf = shelves_.find(id / kShelfLabels);
  if (shelf == shelves_.end()) return {};
  const auto& page = shelf->second->pages[id / kPageLabels % kShelfPages];
  return page ? page->Get(id % kPageLabels) : std::string_view();
}

void Labels::Set(const std::vector<Change>& changes) {
  const Labels before = *this;  // Keeps alive the text that `changes` may view
  for (auto next = changes.begin(); next != changes.end();) {
    const std::uint32_t shelf_number = next->id / kShelfLabels;
    auto& old_shelf = shelves_[shelf_number];
    auto shelf = old_shelf ? std::make_shared<Shelf>(*old_shelf) : std::make_shared<Shelf>();
    while (next != changes.end() && next->id / kShelfLabels == shelf_number) {
      const std::uint32_t first_id = next->id - next->id % kPageLabels;
      auto& old_page = shelf->pages[first_id / kPageLabels % kShelfPages];
      Page page;
      for (std::uint32_t slot = 0; slot < kPageLabels; ++slot) {
        if (next != changes.end() && next->id == first_id + slot) {
          page.text += (next++)->label;
        } else if (old_page) {
          page.text += old_page->Get(slot);
        }
        page.starts[slot + 1] = static_cast<std::uint16_t>(page.text.size());
      }
      old_page = page.text.empty() ? nullptr : std::make_shared<const Page>(page);
    }
    old_shelf = std::move(shelf);
  }
}

}  // namespace glyphd
