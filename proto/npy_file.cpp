#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "glyphd/error.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

// Where the item that comes `position`-th in a Fortran-ordered row lies in the same row in C order.
std::size_t PositionInCOrder(std::size_t position, std::span<const std::uint64_t> row_shape) {
  std::size_t result = 0;
  for (const std::uint64_t size : row_shape) {
    result = result * size + position % size;
    position /= size;
  }
  return result;
}

}  // namespace

NpyReader::NpyReader(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw Error(ErrorKind::kInvalid, error.message());
  file_.open(path, std::ios::binary);
  if (!file_) throw Error(ErrorKind::kInvalid, std::generic_category().message(errno));

  std::string start(std::min<std::uintmax_t>(size, kMaxNpyHeaderBytes), '\0');
  ReadAt(0, start.data(), start.size());
  header_ = ParseNpyHeader(start);
  if (header_.item_bytes == 0) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("holds an array of another type, {}; records are {}", header_.Describe(), kNpyRecord));
  }
  const std::uint64_t held = size - header_.data_offset;
  if (held < header_.shape[0] * header_.row_bytes) {
    throw Error(ErrorKind::kInvalid, fmt::format("cut off: its header promises {} rows, and it holds {}",
                                                 header_.shape[0], held / header_.row_bytes));
  }
}

bool NpyReader::HoldsRecords() const {
  if (header_.type == kNpyRecord) return header_.row_bytes == sizeof(Record);
  return header_.type == kNpyUint8 && header_.shape.size() == 2 && header_.shape[1] == kCells / 2;
}

void NpyReader::ReadAt(std::uint64_t offset, void* target, std::size_t bytes) {
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(static_cast<char*>(target), static_cast<std::streamsize>(bytes))) {
    throw Error(ErrorKind::kInvalid, "cut off while it was being read");
  }
}

template <class Item>
std::vector<Item> NpyReader::ReadItems(std::size_t count) {
  count = std::min<std::uint64_t>(count, RowsLeft());
  std::vector<Item> items(count * header_.row_bytes / sizeof(Item));
  ReadAt(header_.data_offset + next_row_ * header_.row_bytes, items.data(), items.size() * sizeof(Item));
  next_row_ += count;
  return items;
}

std::vector<std::uint8_t> NpyReader::ReadRows(std::size_t count) {
  if (!header_.fortran_order) return ReadItems<std::uint8_t>(count);

  count = std::min<std::uint64_t>(count, RowsLeft());
  const std::size_t item = header_.item_bytes;
  std::vector<std::uint8_t> rows(count * header_.row_bytes);
  std::vector<std::uint8_t> column(rows.empty() ? 0 : count * item);
  for (std::size_t position = 0; !rows.empty() && position < header_.row_bytes / item; ++position) {
    ReadAt(header_.data_offset + (position * header_.shape[0] + next_row_) * item, column.data(), column.size());
    const std::size_t offset = PositionInCOrder(position, std::span(header_.shape).subspan(1)) * item;
    for (std::size_t row = 0; row < count; ++row) {
      std::memcpy(&rows[row * header_.row_bytes + offset], &column[row * item], item);
    }
  }
  next_row_ += count;
  return rows;
}

std::vector<Record> NpyReader::ReadRecords(std::size_t count) {
  if (!HoldsRecords()) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("holds an array of another type, {}; expected records, or n x 32 uint8", header_.Describe()));
  }
  if (header_.type == kNpyRecord) return ReadItems<Record>(count);
  const std::vector<std::uint8_t> cells = ReadRows(count);
  std::vector<Record> records(cells.size() / header_.row_bytes);
  for (std::size_t row = 0; row < records.size(); ++row) {
    std::memcpy(records[row].cells.data(), &cells[row * header_.row_bytes], header_.row_bytes);
  }
  return records;
}

std::vector<Result> NpyReader::ReadResults(std::size_t count) {
  if (header_.type != kNpyResult || header_.fortran_order) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("holds an array of another type, {}; expected results", header_.Describe()));
  }
  return ReadItems<Result>(count);
}

NpyWriter::NpyWriter(std::ostream& out, std::string_view type, const std::vector<std::uint64_t>& row_shape)
    : out_(out), type_(type) {
  shape_.insert(shape_.end(), row_shape.begin(), row_shape.end());
  out_ << FormatNpyHeader(type_, shape_);
}

void NpyWriter::Append(std::span<const std::byte> bytes, std::size_t rows) {
  out_.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  shape_[0] += rows;
}

void NpyWriter::Finish() { out_.seekp(0) << FormatNpyHeader(type_, shape_); }

}  // namespace glyphd
