// The inputs that are not pages: .npy files, hex lines, fonts and images of single glyphs. All of this throws Error.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "client/records/chunk.h"
#include "client/records/label_lines.h"
#include "glyphd/reader.h"
#include "proto/npy.h"

namespace glyphd {

struct ReadOptions : reader::Options {
  bool single_glyphs = false;     // An image file is one glyph, not a page
  std::filesystem::path labels;   // A label a line, for the one .npy or hex input. Default: <stem>.labels
  std::string characters;         // To take from fonts: "abc", "a-z0-9", "U+00C0-U+00FF". Default: ASCII
  std::size_t task_rows = 16384;  // The most of an array that one task reads
  bool codes = false;             // The library counts differing bits, so arrays of bits or bytes are codes
};

enum class InputKind : std::uint8_t { kPages, kGlyphImages, kArray, kHexLines, kFont };

// Chiefly by the file's first bytes.
InputKind KindOfInput(const std::filesystem::path& path, const ReadOptions& options);

// The images and PDFs of a folder, one for each page, with their numbers in order. None if they look like single
// glyphs, or if its subfolders hold images too.
std::vector<std::string> PagesInFolder(const std::filesystem::path& folder, const ReadOptions& options);
bool LookLikePages(std::span<const reader::Picture> sample);
bool HasImageExtension(const std::filesystem::path& path);

// The tasks of an input may run side by side, and borrow the options. What one throws spoils only its own chunk.
struct ChunkTask {
  std::filesystem::path file;
  std::function<Chunk()> run;
};

// For any kind but pages.
std::vector<ChunkTask> TasksOf(const std::filesystem::path& path, InputKind kind, const ReadOptions& options);
std::vector<ChunkTask> TasksOfGlyphImages(const std::filesystem::path& path, const ReadOptions& options);
std::vector<ChunkTask> TasksOfArray(const std::filesystem::path& path, const ReadOptions& options);
Chunk ReadFont(const std::filesystem::path& path, const ReadOptions& options);

// Characters, ranges such as a-z, and code points such as U+00E9 or U+00C0-U+00FF. A dash at either end is itself.
// Gives each character once, in the order named.
std::u32string ParseCharacters(std::string_view choice);

// From ReadOptions::labels, or else the .labels file beside `input`: exactly `count` labels, or none if there is no
// such file.
LabelList ReadLabelsFor(const std::filesystem::path& input, const ReadOptions& options, std::uint64_t count);

// True for booleans, integers, float32 and float64, in either byte order.
bool HoldsNumbers(const NpyHeader& header);
// `bytes` are rows of such an array.
std::vector<double> ToNumbers(const NpyHeader& header, std::span<const std::uint8_t> bytes);

// One image whose ink reaches its edges cannot tell which shade is the paper; the first of a collection can.
inline constexpr std::size_t kPolaritySample = 64;
bool LightOnDark(std::span<const reader::Picture> sample);
// Appends the record, and with `crops` the crop.
void AddLoneGlyph(reader::Picture picture, bool light_on_dark, bool crops, Chunk& chunk);

}  // namespace glyphd
