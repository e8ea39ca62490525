// Opens the files of pages that have been read, for the formats that show them.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <limits>
#include <memory>
#include <thread>

#include "glyphd/page.h"
#include "ocr/image/page_file.h"

namespace glyphd::reader {

// Works on a few pages at once, and hands over what each gives in order, on the caller's thread.
template <class Made>
class PageImages {
 public:
  using Make = Made (*)(const PageFile&, const Page&);

  PageImages(Make make, std::function<void(Made)> take) : make_(make), take_(std::move(take)) {}

  void Add(const Page& page) {
    if (!file_.valid() || page.source != source_) {
      source_ = page.source;
      // The pages that were too large have been refused by now.
      file_ = std::async(std::launch::deferred,
                         [path = source_] { return PageFile(path, "", std::numeric_limits<std::uint64_t>::max()); });
    }
    pending_.push_back(std::async(std::launch::async, [make = make_, file = file_, page] {
      try {
        if (page.number >= static_cast<int>(file.get().size())) throw Error(ErrorKind::kInvalid, "it has lost pages");
        return make(file.get(), page);
      } catch (const Error& error) {
        throw Error(error.Kind(), fmt::format("cannot open {} again, to show it: {}", page.source, error.what()));
      }
    }));
    Settle(std::clamp(std::thread::hardware_concurrency(), 1U, kMostAtOnce));
  }

  void Finish() { Settle(0); }

 private:
  static constexpr unsigned kMostAtOnce = 8;

  void Settle(std::size_t left) {
    for (; pending_.size() > left; pending_.pop_front()) take_(pending_.front().get());
  }

  Make make_;
  std::function<void(Made)> take_;
  std::string source_;
  std::shared_future<PageFile> file_;
  std::deque<std::future<Made>> pending_;
};

}  // namespace glyphd::reader
