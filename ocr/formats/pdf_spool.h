// qpdf writes a document only once it is whole, so until then the new streams wait in a file that has no name.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <functional>
#include <string>
#include <system_error>

#include "ocr/image/qpdf.h"

namespace glyphd::reader {

class Spool {
 public:
  Spool() {
    std::error_code unknown;
    folder_ = std::filesystem::temp_directory_path(unknown);
    std::string name = folder_ / "glyphctl-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) Fail();
    unlink(name.c_str());
  }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool() { close(descriptor_); }

  // What it gives hands the bytes to qpdf, for as long as the spool lasts.
  std::function<void(Pipeline*)> Keep(std::string_view bytes) {
    const off_t start = size_;
    for (std::string_view rest = bytes; !rest.empty();) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      if (written < 0) Fail();
      rest.remove_prefix(written);
      size_ += written;
    }
    return [this, start, length = bytes.size()](Pipeline* to) {
      std::string kept(length, '\0');
      if (pread(descriptor_, kept.data(), length, start) != std::ssize(kept)) Fail();
      to->writeString(kept);
      to->finish();
    };
  }

 private:
  [[noreturn]] void Fail() const {
    throw Error(ErrorKind::kStorage, fmt::format("cannot keep the PDF's pages in {}: {}; set TMPDIR to another folder",
                                                 folder_.string(), std::generic_category().message(errno)));
  }

  std::filesystem::path folder_;
  int descriptor_ = -1;
  off_t size_ = 0;
};

}  // namespace glyphd::reader
