#include "ocr/image/page_file.h"

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/page_ranges.h"
#include "ocr/image/pdf_file.h"

namespace glyphd::reader {

PageFile::PageFile(std::filesystem::path path, std::string_view pages, std::uint64_t max_pixels)
    : path_(std::move(path)), max_pixels_(max_pixels) {
  if (const std::string start = ReadFileStart(path_, kPdfStartBytes); !StartsAnImage(start) && StartsAPdf(start)) {
    pdf_ = std::make_shared<PdfFile>(path_);
    count_ = pdf_->Pages();
  } else {
    images_ = ListImagePages(path_);
    count_ = static_cast<int>(images_.size());
  }
  numbers_ = ChoosePages(ParsePageRanges(pages), count_);
}

std::vector<int> PageFile::IndexesOfBoxPages(int highest) const {
  const bool with_thumbnails = highest >= count_ && !images_.empty() && images_[0].directory;
  const auto in_box_file = [&](int number) { return with_thumbnails ? images_[number].directory->number : number; };
  std::vector<int> indexes(with_thumbnails ? images_.back().directory->end : count_, -1);
  for (std::size_t index = 0; index < size(); ++index) indexes[in_box_file(Number(index))] = static_cast<int>(index);
  return indexes;
}

GreyPage PageFile::Read(std::size_t index) const {
  auto [page, warnings] = Decode(index, Colour::kToGrey);
  GreyPage grey{std::move(page.upright.image), page.upright.resolution};
  for (std::string& text : warnings) grey.warnings.push_back({Notice::Kind::kFile, std::move(text)});
  return grey;
}

Picture PageFile::ReadGrey(std::size_t index, const SizeCheck& check) const {
  return ToPicture(*Decode(index, Colour::kToGrey, check).page.upright.image);
}

OriginalPage PageFile::ReadOriginal(std::size_t index, const SizeCheck& check) const {
  return Decode(index, Colour::kKept, check).page;
}

PageFile::Decoded PageFile::Decode(std::size_t index, Colour colour, const SizeCheck& check) const {
  const SizeCheck within_limits = [&](std::uint64_t width, std::uint64_t height) {
    if (check) check(width, height);
    if (width * height > max_pixels_) {
      RefuseInput("{} x {} pixels is past the limit of {}: scale the image down, or raise --max-pixels", width, height,
                  max_pixels_);
    }
  };
  if (pdf_) {
    auto [image, warnings] = pdf_->Draw(Number(index), colour, within_limits);
    return {{std::move(image)}, std::move(warnings)};
  }
  const ImagePage& image = images_[Number(index)];
  Decoded decoded{{DecodeImage(path_, image, colour, within_limits)}};
  OriginalPage& page = decoded.page;
  if (colour == Colour::kKept && page.upright.plain_colours > 0 &&
      (image.decoder == Decoder::kJpeg || image.decoder == Decoder::kJpeg2000)) {
    page.stored = ReadFileStart(path_, std::filesystem::file_size(path_));
    page.stored_orientation = page.upright.orientation;
  }
  page.upright.TurnUpright();
  return decoded;
}

}  // namespace glyphd::reader
