// Finds the text of a page where people and their tools put it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace glyphd::reader {

// Lists each folder once, so it does not see later files. For one thread at a time.
class TranscriptionFinder {
 public:
  // With a `folder`, looks there alone. Throws Error (kInvalid) if that is none.
  explicit TranscriptionFinder(std::filesystem::path folder = {});

  // docs/inputs.md gives the names and their order; an unedited reading of ours comes last.
  // Throws Error (kInvalid) for a .box file that cannot be read.
  std::optional<std::filesystem::path> Find(const std::filesystem::path& image);
  // Likewise, but only an XML file.
  std::optional<std::filesystem::path> FindMarkup(const std::filesystem::path& image);

 private:
  using Files = std::multimap<std::string, std::filesystem::path>;  // By a name in lower case

  std::optional<std::filesystem::path> Search(const std::filesystem::path& image, bool only_xml);
  const Files& FilesIn(const std::filesystem::path& folder);
  // The PAGE and ALTO files, by the stem of the image that each names.
  const Files& MarkupIn(const std::filesystem::path& folder);
  std::vector<std::filesystem::path> FindByName(const std::filesystem::path& image,
                                                const std::filesystem::path& folder);
  std::optional<std::filesystem::path> FindByImage(const std::filesystem::path& image);

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Files> files_;
  std::map<std::filesystem::path, Files> markup_;
};

// Other XML and HTML, such as a scanner's notes, often lie beside a page too. XML that cannot be read at all counts, so
// that it is refused by name.
bool HoldsText(const std::filesystem::path& file);

// The same for all versions of a page: 0001 for 0001.png, 0001.bin.png and 0001.nrm.png.
std::string StemOfPage(const std::filesystem::path& image);

// For a message: the files that a finder with this `folder` would have taken.
std::string NamesLookedFor(const std::filesystem::path& image, const std::filesystem::path& folder);

// The name that a page of `file` would have as an image of its own, such as book-0001.pdf. `number` counts from 0.
std::filesystem::path NameOfPage(const std::filesystem::path& file, int number);

}  // namespace glyphd::reader
