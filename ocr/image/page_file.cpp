#include "ocr/image/page_file.h"

#include <leptonica/allheaders.h>

#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/image/page_ranges.h"
#include "ocr/image/pdf_file.h"

namespace glyphd::reader {
namespace {

// Nothing for CMYK, whose polarity the programs that show it do not agree on.
std::string JpegBytes(const std::filesystem::path& path) {
  int colours = 0;
  readHeaderJpeg(path.c_str(), nullptr, nullptr, &colours, nullptr, nullptr);
  return colours == 1 || colours == 3 ? ReadFileStart(path, std::filesystem::file_size(path)) : "";
}

}  // namespace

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

OriginalPage PageFile::ReadOriginal(std::size_t index) const { return Decode(index, Colour::kKept).page; }

PageFile::Decoded PageFile::Decode(std::size_t index, Colour colour, const SizeCheck& check) const {
  const SizeCheck within_limits = [&](std::uint64_t width, std::uint64_t height) {
    if (check) check(width, height);
    if (width * height > max_pixels_) {
      RefuseInput("{} x {} pixels is past the limit of {}: scale the image down, or raise --max-pixels", width, height,
                  max_pixels_);
    }
  };
  std::optional<PdfImage> from_pdf;
  if (pdf_) from_pdf = pdf_->ImageOf(Number(index), colour, within_limits);
  const std::filesystem::path& path = pdf_ ? from_pdf->file : path_;
  const ImagePage image = pdf_ ? ListImagePages(path).front() : images_[Number(index)];
  Decoded decoded{{DecodeImage(path, image, colour, within_limits)}};
  OriginalPage& page = decoded.page;
  if (pdf_) {
    page.upright.resolution = from_pdf->resolution;
    page.upright.orientation = from_pdf->orientation;
    decoded.warnings = std::move(from_pdf->warnings);
  }
  if (colour == Colour::kKept && image.decoder == Decoder::kJpeg) {
    page.jpeg = JpegBytes(path);
    page.jpeg_orientation = page.upright.orientation;
  }
  page.upright.TurnUpright();
  return decoded;
}

}  // namespace glyphd::reader
