// Images of one glyph each: a folder of them, labelled by subfolder, or a single file.
#include <algorithm>
#include <array>
#include <utility>

#include "client/records/lone_glyphs.h"
#include "client/records/source.h"
#include "glyphd/encoder.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/page_file.h"

namespace glyphd {
namespace {

bool HasImageExtension(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 13> kExtensions = {".png", ".tif", ".tiff", ".jpg",  ".jpeg", ".pbm", ".pgm",
                                                            ".ppm", ".pnm", ".bmp",  ".webp", ".jp2",  ".gif"};
  return std::ranges::find(kExtensions, LowerExtension(path)) != kExtensions.end();
}

std::vector<Picture> ReadGlyphImages(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.single_glyphs && FindBeside(path, ".box")) {
    RefuseInput("has a .box file, so it is a page and not one glyph; name pages as files, not by folder");
  }
  const auto check_size = [](std::uint64_t width, std::uint64_t height) {
    if (std::max(width, height) > kMaxGlyphSide) {
      RefuseInput("{} x {} pixels is too large for one glyph (at most {} a side); name pages as files, not by folder",
                  width, height, kMaxGlyphSide);
    }
  };
  const PageFile file(path, options.pages, options.max_pixels);
  std::vector<Picture> pictures;
  pictures.reserve(file.size());
  for (std::size_t index = 0; index < file.size(); ++index) pictures.push_back(file.ReadGrey(index, check_size));
  return pictures;
}

class GlyphImagesSource : public Source {
 public:
  GlyphImagesSource(const std::filesystem::path& path, const ReadOptions& options) : options_(options) {
    if (!std::filesystem::is_directory(path)) {
      files_.push_back({path});
      return;
    }
    List(path, "", 0);
    if (files_.empty()) RefuseInput("the folder holds no images");
    std::ranges::sort(files_, {}, &File::path);
    std::vector<Picture> sample;
    for (std::size_t file = 0; file < files_.size(); file += 1 + files_.size() / kPolaritySample) {
      try {
        sample.push_back(ReadGlyphImages(files_[file].path, options).at(0));
      } catch (const Error&) {
        continue;  // The file's own task reports it
      }
    }
    light_on_dark_ = LightOnDark(sample);
    if (others_ > 0) warnings_.push_back(fmt::format("passed over {} files that are not images", others_));
    const auto page_sized = [](const Picture& picture) { return std::max(picture.width, picture.height) > 600; };
    if (!options.single_glyphs && std::ranges::any_of(sample, page_sized)) {
      warnings_.emplace_back("each image in a folder is read as one glyph; name pages as files, not by folder");
    }
  }

  std::optional<ReadTask> Next() override {
    if (!warnings_.empty()) return FinishedTask({.warnings = std::exchange(warnings_, {})}, 0);
    if (next_ == files_.size()) return std::nullopt;
    const File& file = files_[next_++];
    auto read = [file, light_on_dark = light_on_dark_, &options = options_] {
      Chunk chunk;
      for (Picture& picture : ReadGlyphImages(file.path, options)) {
        AddLoneGlyph(std::move(picture), light_on_dark, options, chunk);
      }
      if (!file.label.empty()) chunk.labels.assign(chunk.records.size(), EncodeUtf8(DecodeUtf8(file.label)));
      return chunk;
    };
    return ReadTask{std::move(read), static_cast<double>(next_) / static_cast<double>(files_.size()), file.path};
  }

 private:
  struct File {
    std::filesystem::path path;
    std::string label;
  };

  void List(const std::filesystem::path& folder, const std::string& label, int depth) {
    constexpr int kMaxDepth = 8;
    if (depth > kMaxDepth) RefuseInput("{} lies more than {} folders deep: do links loop?", folder.string(), kMaxDepth);
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name == "__MACOSX") continue;
      if (entry.is_directory()) {
        List(entry.path(), depth == 0 ? LabelOfFolder(name) : label, depth + 1);
      } else if (entry.is_regular_file() && HasImageExtension(entry.path())) {
        files_.push_back({entry.path(), label});
      } else {
        ++others_;
      }
    }
  }

  // "U+002E" stands for a label that cannot be a folder's name.
  static std::string LabelOfFolder(const std::string& name) {
    const bool coded = name.starts_with("U+") && name.size() >= 6 && name.size() <= 8 &&
                       name.find_first_not_of("0123456789ABCDEFabcdef", 2) == std::string::npos;
    return coded ? EncodeUtf8(std::u32string(1, std::stoul(name.substr(2), nullptr, 16))) : name;
  }

  const ReadOptions& options_;
  std::vector<File> files_;
  std::size_t others_ = 0;
  std::vector<std::string> warnings_;
  std::size_t next_ = 0;
  bool light_on_dark_ = false;
};

}  // namespace

std::unique_ptr<Source> OpenGlyphImages(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<GlyphImagesSource>(path, options);
}

}  // namespace glyphd
