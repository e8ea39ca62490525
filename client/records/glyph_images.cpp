// Images of one glyph each: a folder of them, labelled by subfolder, or a single file.
#include <algorithm>
#include <array>
#include <utility>

#include "client/records/record_files.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/page_file.h"

namespace glyphd {
namespace {

std::vector<reader::Picture> ReadGlyphImages(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.single_glyphs && FindBeside(path, ".box")) {
    RefuseInput("has a .box file, so it is a page and not one glyph; name pages as files, not by folder");
  }
  const auto check_size = [](std::uint64_t width, std::uint64_t height) {
    if (std::max(width, height) > kMaxGlyphSide) {
      RefuseInput("{} x {} pixels is too large for one glyph (at most {} a side); name pages as files, not by folder",
                  width, height, kMaxGlyphSide);
    }
  };
  const reader::PageFile file(path, options.pages, options.max_pixels);
  std::vector<reader::Picture> pictures;
  pictures.reserve(file.size());
  for (std::size_t index = 0; index < file.size(); ++index) pictures.push_back(file.ReadGrey(index, check_size));
  return pictures;
}

// "U+002E" stands for a label that cannot be a folder's name.
std::string LabelOfFolder(const std::string& name) {
  const bool coded = name.starts_with("U+") && name.size() >= 6 && name.size() <= 8 &&
                     name.find_first_not_of("0123456789ABCDEFabcdef", 2) == std::string::npos;
  return coded ? EncodeUtf8(std::u32string(1, std::stoul(name.substr(2), nullptr, 16))) : name;
}

struct GlyphFolder {
  void List(const std::filesystem::path& folder, const std::string& label, int depth) {
    constexpr int kMaxDepth = 8;
    if (depth > kMaxDepth) RefuseInput("{} lies more than {} folders deep: do links loop?", folder.string(), kMaxDepth);
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name == "__MACOSX") continue;
      if (entry.is_directory()) {
        List(entry.path(), depth == 0 ? LabelOfFolder(name) : label, depth + 1);
      } else if (entry.is_regular_file() && HasImageExtension(entry.path())) {
        images.emplace_back(entry.path(), label);
      } else {
        ++others;
      }
    }
  }

  std::vector<std::pair<std::filesystem::path, std::string>> images;  // With their labels
  std::size_t others = 0;
};

ChunkTask TaskOfImage(const std::filesystem::path& path, const std::string& label, bool light_on_dark,
                      const ReadOptions& options) {
  return {path, [=, &options] {
            Chunk chunk;
            for (reader::Picture& picture : ReadGlyphImages(path, options)) {
              AddLoneGlyph(std::move(picture), light_on_dark, options.crops, chunk);
            }
            if (!label.empty()) chunk.labels.assign(chunk.records.size(), EncodeUtf8(DecodeUtf8(label)));
            return chunk;
          }};
}

}  // namespace

bool HasImageExtension(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 13> kExtensions = {".png", ".tif", ".tiff", ".jpg",  ".jpeg", ".pbm", ".pgm",
                                                            ".ppm", ".pnm", ".bmp",  ".webp", ".jp2",  ".gif"};
  return std::ranges::find(kExtensions, LowerExtension(path)) != kExtensions.end();
}

std::vector<ChunkTask> TasksOfGlyphImages(const std::filesystem::path& path, const ReadOptions& options) {
  if (!std::filesystem::is_directory(path)) return {TaskOfImage(path, "", /*light_on_dark=*/false, options)};
  GlyphFolder folder;
  folder.List(path, "", 0);
  if (folder.images.empty()) RefuseInput("the folder holds no images");
  std::ranges::sort(folder.images);
  std::vector<reader::Picture> sample;
  for (std::size_t at = 0; at < folder.images.size(); at += 1 + folder.images.size() / kPolaritySample) {
    try {
      sample.push_back(ReadGlyphImages(folder.images[at].first, options).at(0));
    } catch (const Error&) {
      continue;  // The file's own task reports it
    }
  }
  const auto page_sized = [](const reader::Picture& picture) { return std::max(picture.width, picture.height) > 600; };
  if (!options.single_glyphs && (std::ranges::any_of(sample, page_sized) || LookLikePages(sample))) {
    RefuseInput("its images look like pages: name pages as files, or give --glyphs if each is one glyph");
  }
  Chunk notes;
  if (folder.others > 0)
    notes.warnings.push_back(fmt::format("passed over {} files that are not images", folder.others));
  std::vector<ChunkTask> tasks{{path, [notes] { return notes; }}};
  const bool light_on_dark = LightOnDark(sample);
  for (const auto& [file, label] : folder.images) tasks.push_back(TaskOfImage(file, label, light_on_dark, options));
  return tasks;
}

}  // namespace glyphd
