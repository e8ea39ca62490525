// .npy files: records, cells, binary codes, and stacks of glyph images.
#include <algorithm>
#include <cmath>
#include <utility>

#include "client/records/record_files.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

// Bytes are grey values as they stand, unless they span too little to be: 0 and 1, say. Others span each image's range.
std::vector<reader::Picture> StackPictures(const NpyHeader& header, std::span<const std::uint8_t> bytes) {
  std::vector<reader::Picture> pictures;
  for (; !bytes.empty(); bytes = bytes.subspan(header.row_bytes)) {
    const auto row = bytes.first(header.row_bytes);
    reader::Picture& picture =
        pictures.emplace_back(static_cast<int>(header.shape[2]), static_cast<int>(header.shape[1]));
    if (header.type == kNpyUint8 && std::ranges::max(row) > 16) {
      picture.pixels.assign(row.begin(), row.end());
      continue;
    }
    const std::vector<double> values = ToNumbers(header, row);
    const auto [low, high] = std::ranges::minmax(values);
    for (const double value : values) {
      if (!std::isfinite(value - low)) RefuseInput("an image holds NaN or an infinite value");
      const double grey = high > low ? (value - low) / (high - low) : static_cast<double>(value > 0);
      picture.pixels.push_back(static_cast<std::uint8_t>(std::lround(255 * grey)));
    }
  }
  return pictures;
}

enum class Rows : std::uint8_t { kRecords, kImages, kBits, kPackedBits };

bool AreBits(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; });
}

// A code fills the cells from their first, highest bit on, and zeros follow it.
std::vector<Record> CodesOf(const NpyHeader& header, std::span<const std::uint8_t> bytes, Rows rows) {
  std::vector<Record> records(bytes.size() / header.row_bytes);
  for (Record& record : records) {
    const auto row = bytes.subspan((&record - records.data()) * header.row_bytes, header.row_bytes);
    if (rows == Rows::kPackedBits) {
      const std::size_t swap = header.type[1] == '<' ? header.item_bytes - 1 : 0;
      for (std::size_t byte = 0; byte < row.size(); ++byte) record.cells[byte] = row[byte ^ swap];
      continue;
    }
    const std::vector<double> bits = ToNumbers(header, row);
    if (!AreBits(bits)) RefuseInput("starts as codes of a bit a number, but later holds other numbers than 0 and 1");
    for (std::size_t bit = 0; bit < bits.size(); ++bit) record.cells[bit / 8] |= bits[bit] == 1 ? 0x80U >> bit % 8 : 0;
  }
  return records;
}

Rows RowsOf(const NpyReader& array, std::span<const std::uint8_t> sample, bool codes) {
  const NpyHeader& header = array.Header();
  const auto& shape = header.shape;
  if (array.HoldsRecords()) return Rows::kRecords;
  if (codes && HoldsNumbers(header)) {
    const auto fits = [](std::uint64_t bits) { return bits >= 64 && bits <= 256; };
    const std::uint64_t items = header.row_bytes / header.item_bytes;
    const bool packable = shape.size() == 1 ? header.item_bytes == 8 && header.type[2] != 'f'
                                            : shape.size() == 2 && header.type[2] == 'u';
    if (packable && fits(8 * header.row_bytes)) return Rows::kPackedBits;
    const bool bits = AreBits(ToNumbers(header, sample));
    if (bits && fits(items)) return Rows::kBits;
    if (bits || packable) {
      RefuseInput("holds {}: codes of {} bits, but a code has 64 to 256", header.Describe(),
                  bits ? items : 8 * header.row_bytes);
    }
  }
  if (!HoldsNumbers(header) || (shape.size() != 3 && (shape.size() != 4 || shape[3] != 1))) {
    RefuseInput(
        "holds {}, not records, n x 32 uint8 cells, or n x height x width images; other binary codes need a "
        "library whose model is cell = \"hamming\"",
        header.Describe());
  }
  if (std::min(shape[1], shape[2]) == 0 || std::max(shape[1], shape[2]) > kMaxGlyphSide) {
    RefuseInput("holds {}, but a glyph image is 1 to {} pixels a side", header.Describe(), kMaxGlyphSide);
  }
  return Rows::kImages;
}

}  // namespace

std::vector<ChunkTask> TasksOfArray(const std::filesystem::path& path, const ReadOptions& options) {
  constexpr std::uint64_t kBytesAimedAt = 1 << 20;
  constexpr std::uint64_t kLongestRow = 8 * kMaxGlyphSide * kMaxGlyphSide;
  NpyReader array(path);
  const NpyHeader header = array.Header();
  const std::uint64_t each =
      std::min(options.task_rows, 1 + kBytesAimedAt / std::max<std::uint64_t>(header.row_bytes, 1));
  std::vector<std::uint8_t> sample;
  if (!array.HoldsRecords() && HoldsNumbers(header) && header.row_bytes <= kLongestRow)
    sample = array.ReadRows(std::min(kPolaritySample, 4 * each));
  const Rows rows = RowsOf(array, sample, options.codes);
  const bool light_on_dark = rows == Rows::kImages && LightOnDark(StackPictures(header, sample));
  const auto given = std::make_shared<const LabelList>(ReadLabelsFor(path, options, header.shape[0]));
  const auto read = [=, &options](std::uint64_t first) {
    NpyReader own(path);
    if (own.Header().shape != header.shape || own.Header().type != header.type)
      RefuseInput("changed while it was being read");
    own.Skip(first);
    Chunk chunk{.origin = header.type == kNpyRecord ? Origin::kRecords : Origin::kCodes};
    if (rows == Rows::kImages) {
      for (reader::Picture& picture : StackPictures(header, own.ReadRows(each))) {
        AddLoneGlyph(std::move(picture), light_on_dark, options.crops, chunk);
      }
    } else {
      chunk.records = rows == Rows::kRecords ? own.ReadRecords(each) : CodesOf(header, own.ReadRows(each), rows);
    }
    if (first == 0) chunk.warnings = given->warnings;
    if (!given->labels.empty())
      std::copy_n(&given->labels[first], chunk.records.size(), std::back_inserter(chunk.labels));
    return chunk;
  };
  std::vector<ChunkTask> tasks;
  for (std::uint64_t first = 0; first < header.shape[0]; first += each)
    tasks.push_back({path, std::bind_front(read, first)});
  return tasks;
}

}  // namespace glyphd
