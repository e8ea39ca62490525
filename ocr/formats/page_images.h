// Opens the files of pages that have been read, for the formats that show them.
#pragma once

#include <fmt/core.h>

#include <limits>

#include "glyphd/error.h"
#include "ocr/base/parallel.h"
#include "ocr/image/page_file.h"

namespace glyphd::reader {

// Works on a few pages at once, and hands over what each gives in order, on the caller's thread.
template <class Made>
class PageImages {
 public:
  using Make = Made (*)(const PageFile&, const Page&);

  PageImages(Make make, std::function<void(Made)> take)
      : make_(make), made_(std::min(std::thread::hardware_concurrency(), kMostAtOnce), std::move(take)) {}

  void Add(const Page& page) {
    if (!file_.valid() || page.source != source_) {
      source_ = page.source;
      // The pages that were too large have been refused by now.
      file_ = std::async(std::launch::deferred,
                         [path = source_] { return PageFile(path, "", std::numeric_limits<std::uint64_t>::max()); });
    }
    made_.Add([make = make_, file = file_, page] {
      try {
        if (page.number >= file.get().Count()) throw Error(ErrorKind::kInvalid, "it has lost pages");
        return make(file.get(), page);
      } catch (const Error& error) {
        throw Error(error.Kind(), fmt::format("cannot open {} again, to show it: {}", page.source, error.what()));
      }
    });
  }

  void Finish() { made_.Finish(); }

 private:
  static constexpr unsigned kMostAtOnce = 8;

  Make make_;
  std::string source_;
  std::shared_future<PageFile> file_;
  InOrder<Made> made_;
};

}  // namespace glyphd::reader
