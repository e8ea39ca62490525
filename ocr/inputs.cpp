#include "ocr/inputs.h"

#include <algorithm>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/box_file.h"
#include "ocr/formats/checksum.h"
#include "ocr/formats/corrections.h"

namespace glyphd::reader {
namespace {

std::optional<PageText> TextOf(const std::filesystem::path& image, TranscriptionFinder& finder) {
  PageText whole{"its transcription"};
  try {
    const auto file = finder.Find(image);
    if (!file) return std::nullopt;
    whole.file = file->filename().string();
    whole.text = ReadTranscription(*file);
    whole.own = IsUneditedReading(*file);
  } catch (const Error& error) {
    whole.error = fmt::format("{}: {}", whole.file, error.what());
  }
  return whole;
}

PageText GivenText(const std::string& text) try {
  return {"the text", TextAsPrinted(text)};
} catch (const Error& error) {
  return {.file = "the text", .error = fmt::format("the text: {}", error.what())};
}

// False if there is no .box file, or its boxes are those of whole lines.
bool GiveBoxes(const std::filesystem::path& image, const PageFile& file, std::vector<SourcePage>& pages) {
  const auto path = FindBeside(image, ".box");
  if (!path) return false;
  try {
    const std::string text = ReadTextFile(*path);
    if (TextOfLineBoxes(text)) return false;
    std::vector<LabelledBox> boxes = ParseBoxFile(text);
    for (SourcePage& page : pages) page.boxes.emplace();
    const std::vector<int> indexes =
        file.IndexesOfBoxPages(boxes.empty() ? 0 : std::ranges::max(boxes, {}, &LabelledBox::page).page);
    for (LabelledBox& box : boxes) {
      if (box.page >= std::ssize(indexes)) {
        RefuseInput("line {} is for page {}, but the image's last page is {}, counting from 0", box.line_number,
                    box.page, indexes.size() - 1);
      }
      if (indexes[box.page] >= 0) pages[indexes[box.page]].boxes->push_back(std::move(box));
    }
  } catch (const Error& error) {
    RefuseInput("{}: {}", path->string(), error.what());
  }
  return true;
}

// Where some pages have been corrected, the readings of the others count for nothing.
void GiveTextsOfTheirOwn(const std::filesystem::path& file, TranscriptionFinder& finder,
                         std::vector<SourcePage>& pages) {
  for (SourcePage& page : pages) page.text = TextOf(NameOfPage(file, page.number), finder);
  const bool any = std::ranges::any_of(pages, [](const SourcePage& page) { return page.text.has_value(); });
  const bool corrected =
      std::ranges::any_of(pages, [](const SourcePage& page) { return page.text && !page.text->own; });
  for (SourcePage& page : pages) {
    if (corrected && page.text && page.text->own) page.text.reset();
    page.untranscribed = any && !page.text;
  }
}

void GivePartsOfText(PageText whole, const PageFile& file, std::vector<SourcePage>& pages) {
  whole.shared = whole.text.find('\f') == std::string::npos;
  const std::string_view text = whole.text;
  for (SourcePage& page : pages) whole.shared ? void(page.text = whole) : void(page.untranscribed = true);
  const auto breaks = std::ranges::count(text.substr(0, text.find_last_not_of("\f\r\n ") + 1), '\f');
  std::size_t start = 0;
  int first_line = 1;
  for (const int index : file.IndexesOfBoxPages(static_cast<int>(breaks))) {
    if (whole.shared || start >= text.size()) break;
    const std::string_view part = text.substr(start, text.find('\f', start) - start);
    if (index >= 0) {
      pages[index].text = {.file = whole.file, .text = std::string(part), .first_line = first_line, .own = whole.own};
      pages[index].untranscribed = false;
    }
    first_line += static_cast<int>(std::ranges::count(part, '\n'));
    start += part.size() + 1;
  }
}

// From one file for all the pages, or from one for each.
void GiveLayouts(const std::filesystem::path& image, TranscriptionFinder& finder, std::vector<SourcePage>& pages) {
  const auto read = [&](const std::filesystem::path& named) {
    const auto file = finder.FindMarkup(named);
    try {
      return file ? ReadMarkup(*file) : std::vector<MarkupPage>();
    } catch (const Error& error) {
      RefuseInput("{}: {}", file->filename().string(), error.what());
    }
  };
  const std::vector<MarkupPage> all = read(image);
  for (SourcePage& page : pages) {
    const auto found = page.pages_in_file == 1 ? all.begin() : std::ranges::find(all, page.number, &MarkupPage::number);
    if (found != all.end()) {
      page.layout = *found;
    } else if (std::vector<MarkupPage> own = read(NameOfPage(image, page.number)); !own.empty()) {
      page.layout = std::move(own[0]);
    }
    if (!page.layout) {
      page.error = fmt::format("has no layout to use: there is no PAGE or ALTO file {}.xml for it",
                               (page.pages_in_file == 1 ? image : NameOfPage(image, page.number)).stem().string());
    }
  }
}

std::vector<SourcePage> PagesOfFile(const Input& input, const Options& options, TranscriptionFinder& finder) {
  const auto file = std::make_shared<const PageFile>(input.file, options.pages, options.max_pixels);
  const std::string source = input.file.string();
  std::vector<SourcePage> pages;
  for (std::size_t index = 0; index < file->size(); ++index) {
    const int number = file->Number(index);
    pages.push_back({source, number, file->Count(),
                     file->Count() > 1 ? fmt::format("{}: page {} of {}", source, number + 1, file->Count()) : source,
                     [file, index] { return file->Read(index); }});
  }
  if (options.use_layout) GiveLayouts(input.file, finder, pages);
  if (!input.text && options.use_boxes && !options.use_layout && GiveBoxes(input.file, *file, pages)) return pages;
  std::optional<PageText> text = input.text ? GivenText(*input.text) : TextOf(input.file, finder);
  if (file->Count() == 1 && (text || LowerExtension(input.file) != ".pdf")) {
    pages[0].text = std::move(text);
  } else if (text) {
    GivePartsOfText(std::move(*text), *file, pages);
  } else {
    GiveTextsOfTheirOwn(input.file, finder, pages);
  }
  return pages;
}

// Each line is a page with a transcription.
std::vector<SourcePage> PagesOfCorrections(const std::filesystem::path& file, std::uint64_t max_pixels) {
  std::vector<Correction> lines = ReadCorrections(file);
  std::vector<SourcePage> pages;
  for (auto& [place, png, text, misread, checked] : lines) {
    const int number = static_cast<int>(pages.size());
    std::ranges::replace_if(place, [](unsigned char letter) { return letter < ' '; }, ' ');
    pages.push_back(
        {file.string(), number, static_cast<int>(lines.size()),
         fmt::format("{}: {}", file.string(), place.empty() ? fmt::format("correction {}", number + 1) : place),
         [bytes = std::move(png), max_pixels] { return GreyPage{ToImage(FromPng(bytes, max_pixels))}; },
         PageText{.file = "its correction", .text = std::move(text), .misread = std::move(misread)}});
    pages.back().checked = std::move(checked);
  }
  return pages;
}

GreyPage PageOfPixels(const GlyphImage& image) {
  if (image.width < 1 || image.height < 1 ||
      image.pixels.size() != static_cast<std::size_t>(image.width) * image.height) {
    RefuseInput("an image of {} x {} takes a byte a pixel, and at least one, not {}", image.width, image.height,
                image.pixels.size());
  }
  return {ToImage({image.width, image.height, {image.pixels.begin(), image.pixels.end()}})};
}

}  // namespace

Scan ScanOf(const SourcePage& source) {
  Scan scan = ScanOf(source.decode());
  if (!source.layout) return scan;
  const Box page = scan.Extent();
  scan.layout = source.layout->ScaledTo(page.right, page.bottom);
  return scan;
}

std::vector<SourcePage> PagesOf(const Input& input, const Options& options, TranscriptionFinder& finder) try {
  if (HoldsCorrections(input.file)) return PagesOfCorrections(input.file, options.max_pixels);
  if (!input.file.empty()) return PagesOfFile(input, options, finder);
  const std::string name = input.name.empty() ? "the image" : input.name;
  SourcePage page{name, 0, 1, name, [pixels = input.pixels] { return PageOfPixels(pixels); }};
  if (input.text) page.text = GivenText(*input.text);
  return {page};
} catch (const std::exception& error) {
  return {{.source = input.file.string(), .name = input.file.string(), .error = error.what()}};
}

}  // namespace glyphd::reader
