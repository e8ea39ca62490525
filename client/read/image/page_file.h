// The pages of one file, in any format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "client/read/image/image_file.h"
#include "client/read/image/scan.h"
#include "client/read/reader.h"

namespace glyphd {

// Safe from any thread. What it throws is Error, which names neither the file nor the page.
class PageFile {
 public:
  // Lists the pages that `options` asks for, and decodes nothing.
  PageFile(std::filesystem::path path, const ReadOptions& options);

  [[nodiscard]] std::size_t size() const { return pages_.size(); }
  // The page's number in its file, from 0 as in a .box file.
  [[nodiscard]] int Number(std::size_t index) const { return static_cast<int>(index); }
  // What goes before a message about the page: "page 3: ", or nothing in a file of one page.
  [[nodiscard]] std::string Prefix(std::size_t index) const;

  [[nodiscard]] Scan Read(std::size_t index) const;

 private:
  std::filesystem::path path_;
  std::uint64_t max_pixels_;
  std::vector<ImagePage> pages_;
};

}  // namespace glyphd
