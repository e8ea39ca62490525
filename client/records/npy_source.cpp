// .npy files: records, cells, and stacks of glyph images.
#include <algorithm>
#include <cmath>
#include <utility>

#include "client/records/labels_file.h"
#include "client/records/lone_glyphs.h"
#include "client/records/npy_numbers.h"
#include "client/records/source.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

// Bytes are grey values as they stand, unless they span too little to be: 0 and 1, say. Others span each image's range.
std::vector<Picture> StackPictures(const NpyHeader& header, std::span<const std::uint8_t> bytes) {
  std::vector<Picture> pictures;
  for (; !bytes.empty(); bytes = bytes.subspan(header.row_bytes)) {
    const auto row = bytes.first(header.row_bytes);
    Picture& picture = pictures.emplace_back(static_cast<int>(header.shape[2]), static_cast<int>(header.shape[1]));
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

class NpySource : public Source {
 public:
  NpySource(const std::filesystem::path& path, const ReadOptions& options) : reader_(path), options_(options) {
    const NpyHeader& header = reader_.Header();
    if (!reader_.HoldsRecords()) {
      CheckStack(header);
      const std::size_t sample = std::min(kPolaritySample, 4 * ImagesPerChunk());
      light_on_dark_ = LightOnDark(StackPictures(header, NpyReader(path).ReadRows(sample)));
    }
    given_ = ReadLabelsFor(path, options, header.shape[0]);
  }

  std::optional<ReadTask> Next() override {
    if (reader_.RowsLeft() == 0) return std::nullopt;
    const std::uint64_t rows = reader_.Header().shape[0];
    const std::uint64_t first = rows - reader_.RowsLeft();
    Chunk chunk{.warnings = std::exchange(given_.warnings, {})};
    std::vector<std::uint8_t> images;
    if (reader_.HoldsRecords()) {
      chunk.records = reader_.ReadRecords(options_.chunk_records);
    } else {
      images = reader_.ReadRows(std::min(options_.chunk_records, ImagesPerChunk()));
    }
    const std::uint64_t end = rows - reader_.RowsLeft();
    for (std::uint64_t row = first; row < end && !given_.labels.empty(); ++row) {
      chunk.labels.push_back(std::move(given_.labels[row]));
    }
    auto encode = [chunk = std::move(chunk), images = std::move(images), header = reader_.Header(),
                   light_on_dark = light_on_dark_, &options = options_]() mutable {
      for (Picture& picture : StackPictures(header, images)) {
        AddLoneGlyph(std::move(picture), light_on_dark, options, chunk);
      }
      return std::move(chunk);
    };
    return ReadTask{std::move(encode), static_cast<double>(end) / static_cast<double>(rows)};
  }

 private:
  static void CheckStack(const NpyHeader& header) {
    const auto& shape = header.shape;
    if (!HoldsNumbers(header) || (shape.size() != 3 && (shape.size() != 4 || shape[3] != 1))) {
      RefuseInput("holds {}, not records, n x 32 uint8 cells, or n x height x width images", header.Describe());
    }
    if (std::min(shape[1], shape[2]) == 0 || std::max(shape[1], shape[2]) > kMaxGlyphSide) {
      RefuseInput("holds {}, but a glyph image is 1 to {} pixels a side", header.Describe(), kMaxGlyphSide);
    }
  }

  [[nodiscard]] std::size_t ImagesPerChunk() const { return 1 + (1 << 20) / reader_.Header().row_bytes; }

  NpyReader reader_;
  const ReadOptions& options_;
  LabelList given_;
  bool light_on_dark_ = false;
};

}  // namespace

std::unique_ptr<Source> OpenNpy(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<NpySource>(path, options);
}

}  // namespace glyphd
