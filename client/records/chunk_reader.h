// Reads glyphs from every kind of input: pages, folders of glyph images, .npy files, fonts and hex lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/records/chunk.h"

namespace glyphd {

struct ReadOptions {
  bool crops = false;                      // Fill Chunk::crops, each shrunk to at most 96 pixels a side
  bool use_boxes = true;                   // False: cut pages into components even where there is a .box file
  bool single_glyphs = false;              // An image file is one glyph, not a page. Always so inside a folder
  std::filesystem::path labels;            // A label a line, for the one .npy or hex input. Default: <stem>.labels
  std::string characters;                  // To take from fonts: "abc", "a-z0-9", "U+00C0-U+00FF". Default: ASCII
  std::string pages;                       // To take from each file, counting from 1: "1-10,15,20-". Default: all
  std::uint64_t max_pixels = 200'000'000;  // A larger image is refused before it is decoded
  std::size_t chunk_records = 16384;       // The most records in a chunk that is not a page
  unsigned threads = 0;                    // 0: one per core
};

// For `--learn`: it suits our encoder under the default model.
inline constexpr std::uint16_t kDefaultLearnBound = 250;

class Source;

// Opens the input at some position in the list of paths. Throws Error.
using SourceOpener = std::function<std::unique_ptr<Source>(std::size_t, const ReadOptions&)>;

// Reads a few chunks ahead, on its own threads, so memory does not grow with the input. For one calling thread.
class Reader {
 public:
  // Throws Error (kInvalid) for options that are wrong in themselves. A bad file is a Chunk with an error.
  Reader(std::vector<std::filesystem::path> paths, ReadOptions options, SourceOpener open = {});
  ~Reader();

  // Chunks come in input order; nothing after the last.
  std::optional<Chunk> Next();

  // The share of the input that Next has returned, from 0 to 1.
  [[nodiscard]] double Progress() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace glyphd
