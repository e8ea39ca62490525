// NumPy's .npy files: the header as pure functions, and the array a few rows at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "glyphd/record.h"

namespace glyphd {

// Types as NpyHeader::type spells them: NumPy's `descr`, with single quotes and Python's own spacing.
inline constexpr std::string_view kNpyUint8 = "'|u1'";
inline constexpr std::string_view kNpyUint16 = "'<u2'";
inline constexpr std::string_view kNpyResult = "[('id', '<u4'), ('score', '<u2'), ('reserved', '<u2')]";
inline constexpr std::string_view kNpyRecord =
    "[('cells', '|u1', (32,)), ('metrics', '|u1', (7,)), ('known', '|u1'), ('classes', '<u2'), ('bound', '<u2'), "
    "('limit', '<u4')]";

inline constexpr std::size_t kMaxNpyHeaderBytes = 16 * 1024;

struct NpyHeader {
  std::string type;
  std::vector<std::uint64_t> shape;  // Never empty: a single value has the shape {1}
  bool fortran_order = false;
  std::size_t item_bytes = 0;   // 0 for a type that is neither a record, a result, a number nor a fixed-size string
  std::uint64_t row_bytes = 0;  // Of one step along the first axis. shape[0] * row_bytes is below 2^63
  std::size_t data_offset = 0;

  // Such as "'<f4' with shape (10, 3)", for messages.
  [[nodiscard]] std::string Describe() const;
};

// `bytes` is the start of a file: kMaxNpyHeaderBytes of it, or all. Throws Error (kInvalid) naming what is wrong.
NpyHeader ParseNpyHeader(std::string_view bytes);

// The bytes that numpy.save writes. Their number does not depend on shape[0].
std::string FormatNpyHeader(std::string_view type, std::span<const std::uint64_t> shape);

// Every function throws Error (kInvalid) with the cause; the caller adds the file's name.
class NpyReader {
 public:
  // Refuses a file that is shorter than its header says, so a row that is promised can be read.
  explicit NpyReader(const std::filesystem::path& path);

  [[nodiscard]] const NpyHeader& Header() const { return header_; }
  [[nodiscard]] std::uint64_t RowsLeft() const { return header_.shape[0] - next_row_; }
  // True for an array of records, or of n x 32 uint8 cells.
  [[nodiscard]] bool HoldsRecords() const;

  // `count` is at most RowsLeft.
  void Skip(std::uint64_t count) { next_row_ += count; }
  // Each returns the next rows, up to `count`: none at the end. Bytes come in C order, however they were stored.
  std::vector<std::uint8_t> ReadRows(std::size_t count);
  // Plain cells get no metrics, and the loosest classes, bound and limit.
  std::vector<Record> ReadRecords(std::size_t count);
  std::vector<Result> ReadResults(std::size_t count);

 private:
  void ReadAt(std::uint64_t offset, void* target, std::size_t bytes);
  template <class Item>
  std::vector<Item> ReadItems(std::size_t count);

  std::ifstream file_;
  NpyHeader header_;
  std::uint64_t next_row_ = 0;
};

// Writes an array whose number of rows is not known beforehand. The caller checks the stream for failure.
class NpyWriter {
 public:
  // `out` is empty, can seek, and outlives the writer. `row_shape` is the shape without its first axis.
  NpyWriter(std::ostream& out, std::string_view type, const std::vector<std::uint64_t>& row_shape = {});

  void Append(std::span<const std::byte> bytes, std::size_t rows);
  // Puts the number of rows into the header.
  void Finish();

 private:
  std::ostream& out_;
  std::string type_;
  std::vector<std::uint64_t> shape_{0};
};

}  // namespace glyphd
