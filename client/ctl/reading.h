// submit's use of the reader, for pages that have no boxes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/tables/answers.h"
#include "client/tables/reading.h"
#include "glyphd/client.h"
#include "ocr/recognise/page_reader.h"

namespace glyphd::ctl {

// Opens inputs so that such pages are cut by matching, if the library has labels. It outlives their Input.
class ReadingOpener {
 public:
  ReadingOpener(client::Channel& channel, const Job& job);

  // For one thread at a time. The library's labels and notes are fetched for the first page.
  std::unique_ptr<Source> Open(const std::string& file, const ReadOptions& options);

 private:
  std::unique_ptr<reader::Library> library_;
  std::optional<reader::PageReader> page_reader_;
};

// `k` results for each character: the one that was chosen, and then its rivals.
std::vector<Result> ResultsOf(const reader::Page& page, unsigned k);

}  // namespace glyphd::ctl
