#include "ocr/formats/transcription_finder.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <system_error>
#include <utility>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/box_file.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/xml.h"

namespace glyphd::reader {
namespace {

namespace fs = std::filesystem;

constexpr std::array kTextFolders{"page", "alto", "xml", "hocr", "gt"};
constexpr std::array kTextEndings{".gt.txt", ".xml",       ".page.xml", ".alto.xml", ".page", ".alto",
                                  ".hocr",   ".hocr.html", ".html",     ".txt",      ".box"};
// What OCRopus, OCR4all and Calamari add to the names of the images that they make of a page.
constexpr std::array<std::string_view, 5> kImageVersions{".bin", ".nrm", ".desp", ".dew", ".raw"};

std::vector<std::string> StemsOf(const fs::path& image) {
  std::vector<std::string> stems{image.stem(), StemOfPage(image), image.filename()};
  if (stems[0] == stems[1]) stems.erase(stems.begin());
  return stems;
}

template <class Files>
auto FilesNamed(const Files& files, std::string_view name) {
  const auto [first, last] = files.equal_range(LowerAscii(std::string(name)));
  return std::ranges::subrange(first, last) | std::views::values;
}

}  // namespace

bool HoldsText(const fs::path& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  const std::string extension = LowerExtension(file);
  if (extension == ".txt" || extension == ".hocr") return true;
  if (extension == ".box") return TextOfLineBoxes(ReadTextFile(file)).has_value();
  if (extension == ".html") return ReadFileStart(file, 4096).find("ocr_page") != std::string::npos;
  const XmlTree start = XmlTree::ReadStart(file);
  const std::string_view root = start.Root().Name();
  return root == "PcGts" || root == "alto" || root == "html" || (root.empty() && extension == ".xml");
}

TranscriptionFinder::TranscriptionFinder(fs::path folder) : folder_(std::move(folder)) {
  if (std::error_code ignored; !folder_.empty() && !fs::is_directory(folder_, ignored)) {
    RefuseInput("{} is not a folder, in which transcriptions could be", folder_.string());
  }
}

const TranscriptionFinder::Files& TranscriptionFinder::FilesIn(const fs::path& folder) {
  const auto [found, is_new] = files_.try_emplace(folder);
  std::error_code error;
  for (auto entry = is_new ? fs::directory_iterator(folder.empty() ? "." : folder, error) : fs::directory_iterator();
       entry != fs::directory_iterator(); entry.increment(error)) {
    found->second.emplace(LowerAscii(entry->path().filename().string()), folder / entry->path().filename());
  }
  return found->second;
}

const TranscriptionFinder::Files& TranscriptionFinder::MarkupIn(const fs::path& folder) {
  constexpr std::size_t kPastTheMetadata = 64 << 10;
  if (const auto found = markup_.find(folder); found != markup_.end()) return found->second;
  Files& markup = markup_[folder];
  for (const auto& [name, file] : FilesIn(folder)) {
    if (std::error_code ignored; !name.ends_with(".xml") || !fs::is_regular_file(file, ignored)) continue;
    const XmlTree start = XmlTree::ReadStart(file, kPastTheMetadata);
    std::string image = start.Root().Child("Description").Child("sourceImageInformation").Child("fileName").Text();
    image += start.Root().Child("Page").Attribute("imageFilename");
    markup.emplace(LowerAscii(fs::path(image.substr(image.find_last_of("/\\") + 1)).stem().string()), file);
  }
  return markup;
}

std::vector<fs::path> TranscriptionFinder::FindByName(const fs::path& image, const fs::path& folder) {
  std::vector<fs::path> found;
  const bool has_namesake =
      FilesIn(image.parent_path()).count(LowerAscii(image.filename().string())) > 1;  // a.png, A.png
  for (const std::string_view ending : kTextEndings) {
    if (ending == ".txt" && folder_.empty()) continue;  // As likely a reading
    for (const std::string& stem : StemsOf(image)) {
      for (const fs::path& file : FilesNamed(FilesIn(folder), stem + std::string(ending))) {
        if (!has_namesake || file.filename().string().starts_with(stem)) found.push_back(file);
      }
    }
  }
  return found;
}

// OCR-D names each file after its folder. Its ground truth may be there at several levels: the largest has the most.
std::optional<fs::path> TranscriptionFinder::FindByImage(const fs::path& image) {
  std::error_code error;
  std::vector<fs::path> folders;
  if (!folder_.empty()) {
    folders.push_back(folder_);
  } else if (const Files& workspace =
                 FilesIn(fs::absolute(image, error).lexically_normal().parent_path().parent_path());
             workspace.contains("mets.xml")) {
    for (const auto& [name, folder] : workspace) {
      if (name.starts_with("ocr-d-gt") || name.starts_with("gt")) folders.push_back(folder);
    }
  }
  std::optional<fs::path> largest;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : FilesNamed(MarkupIn(folder), image.stem().string())) {
      if (!largest || fs::file_size(file, error) > fs::file_size(*largest, error)) largest = file;
    }
  }
  return largest;
}

std::optional<fs::path> TranscriptionFinder::Find(const fs::path& image) { return Search(image, false); }

std::optional<fs::path> TranscriptionFinder::FindMarkup(const fs::path& image) { return Search(image, true); }

std::optional<fs::path> TranscriptionFinder::Search(const fs::path& image, bool only_xml) {
  std::vector<fs::path> folders{folder_.empty() ? image.parent_path() : folder_};
  for (const char* name : kTextFolders) {
    for (const fs::path& folder : FilesNamed(FilesIn(folders[0]), name)) folders.push_back(folder);
  }
  std::optional<fs::path> reading;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : FindByName(image, folder)) {
      if ((only_xml && LowerExtension(file) != ".xml") || !HoldsText(file)) continue;
      if (!IsUneditedReading(file)) return file;
      if (!reading) reading = file;
    }
  }
  const std::optional<fs::path> named = FindByImage(image);
  return named ? named : reading;
}

std::string StemOfPage(const fs::path& image) {
  return std::ranges::count(kImageVersions, LowerExtension(image.stem())) > 0 ? image.stem().stem() : image.stem();
}

std::string NamesLookedFor(const fs::path& image, const fs::path& folder) {
  return fmt::format("{0}.gt.txt, {0}.xml, {0}.hocr or {0}.box {1}, or in page/, alto/ or xml/", StemOfPage(image),
                     folder.empty() ? "beside it" : "in " + folder.string());
}

fs::path NameOfPage(const fs::path& file, int number) {
  return file.parent_path() / fmt::format("{}-{:04}{}", file.stem().string(), number + 1, file.extension().string());
}

}  // namespace glyphd::reader
