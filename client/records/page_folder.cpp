// A folder holds either pages or images of one glyph each.
#include <algorithm>
#include <cstring>
#include <system_error>

#include "client/records/record_files.h"
#include "ocr/base/text.h"
#include "ocr/formats/own_outputs.h"
#include "ocr/formats/transcription_finder.h"
#include "ocr/image/page_file.h"

namespace glyphd {
namespace {

// The most times that a row passes from light to dark.
int StrokesAcross(const reader::Picture& picture) {
  const auto [darkest, lightest] = std::ranges::minmax(picture.pixels);
  const int third = (lightest - darkest) / 3;
  int most = 0;
  for (auto pixel = picture.pixels.begin(); third > 20 && pixel != picture.pixels.end();) {
    int strokes = 0;
    bool dark = false;
    for (const auto end = pixel + picture.width; pixel != end; ++pixel) {
      strokes += !dark && *pixel < darkest + third;
      dark = *pixel < (dark ? lightest - third : darkest + third);
    }
    most = std::max(most, strokes);
  }
  return most;
}

}  // namespace

bool LookLikePages(std::span<const reader::Picture> sample) {
  constexpr int kMostStrokesOfAGlyph = 15;  // The densest Chinese characters have about ten
  constexpr int kFewestStrokesOfAWord = 5;
  const auto pages = std::ranges::count_if(sample, [](const reader::Picture& picture) {
    return StrokesAcross(picture) > (picture.width > 2 * picture.height ? kFewestStrokesOfAWord : kMostStrokesOfAGlyph);
  });
  return 3 * pages > std::ssize(sample);
}

std::vector<std::string> PagesInFolder(const std::filesystem::path& folder, const ReadOptions& options) {
  constexpr std::size_t kSampled = 5;
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory(error) &&
        std::ranges::any_of(std::filesystem::directory_iterator(entry.path(), error), HasImageExtension))
      return {};
    if (entry.is_regular_file(error) && (HasImageExtension(entry.path()) || LowerExtension(entry.path()) == ".pdf"))
      files.push_back(entry.path());
  }
  std::ranges::sort(files, [](const std::string& one, const std::string& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  const auto same_page = [](const std::filesystem::path& one, const std::filesystem::path& other) {
    return one.stem() != other.stem() && reader::StemOfPage(one) == reader::StemOfPage(other);
  };
  files.erase(std::unique(files.begin(), files.end(), same_page), files.end());
  reader::TranscriptionFinder finder(options.texts);
  std::vector<reader::Picture> sample;
  bool known = false;  // To be pages
  for (std::size_t at = 0; at < files.size(); at += 1 + files.size() / kSampled) {
    try {
      const reader::PageFile file(files[at], "", options.max_pixels);
      if (file.Pdf() != nullptr || FindBeside(files[at], ".box") || finder.Find(files[at])) {
        known = true;
        break;
      }
      sample.push_back(file.ReadGrey(0, {}));
    } catch (const Error&) {
      continue;  // Reported when it is read
    }
  }
  return known || LookLikePages(sample) ? reader::WithoutOurOutputs(std::move(files)) : std::vector<std::string>();
}

}  // namespace glyphd
