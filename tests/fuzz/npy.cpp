// Any file is refused with an Error, or gives the rows that its header promises.
#include "proto/npy.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "glyphd/error.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  static const int kFile = memfd_create("input.npy", 0);
  glyphd::Require(ftruncate(kFile, 0) == 0 && pwrite(kFile, data, size, 0) == static_cast<ssize_t>(size),
                  "the input cannot be written");
  try {
    glyphd::NpyReader reader("/proc/self/fd/" + std::to_string(kFile));
    const glyphd::NpyHeader& header = reader.Header();
    glyphd::Require(!header.Describe().empty() && header.data_offset <= size, "the header is unsound");
    const std::uint64_t rows = std::min<std::uint64_t>(reader.RowsLeft(), 2);
    glyphd::Require(reader.ReadRows(2).size() == rows * header.row_bytes, "rows are missing");
    const std::uint64_t left = std::min<std::uint64_t>(reader.RowsLeft(), 1000);
    glyphd::Require((reader.HoldsRecords() ? reader.ReadRecords(1000).size() : reader.ReadResults(1000).size()) == left,
                    "records or results are missing");
  } catch (const glyphd::Error& error) {
    glyphd::Require(*error.what() != '\0', "the error names no cause");
  }
  return 0;
}
