#include "ocr/image/pdf_grid.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

namespace glyphd::reader {
namespace {

constexpr double kPointsAnInch = 72;
constexpr double kLeastScanResolution = 200;  // Anything coarser may be only a background
constexpr double kUsualResolution = 300;
constexpr double kFinestForDetails = 600;
constexpr double kLongestTrueSide = 20 * kPointsAnInch;  // A longer page may have its scan's size in pixels

// An image, measured along the axes of the page.
struct ImageOnPage {
  PdfObject::Rectangle place;
  double columns;
  double rows;
  Resolution resolution;
  double area;  // That lies on the page
  bool level;
  int turns;  // Of the page, that make its rows run from the left

  [[nodiscard]] double Finest() const { return std::max(resolution.x, resolution.y); }
};

ImageOnPage Measure(const PlacedImage& placed, const PdfObject::Rectangle& box) {
  const QPDFMatrix& matrix = placed.matrix;
  ImageOnPage image{matrix.transformRectangle({0, 0, 1, 1}), PixelsOf(placed.image, "/Width"),
                    PixelsOf(placed.image, "/Height")};
  image.resolution = {kPointsAnInch * image.columns / std::hypot(matrix.a, matrix.b),
                      kPointsAnInch * image.rows / std::hypot(matrix.c, matrix.d)};
  if (std::abs(matrix.b) > std::abs(matrix.a)) {
    std::swap(image.columns, image.rows);
    std::swap(image.resolution.x, image.resolution.y);
  }
  image.area = std::max(std::min(box.urx, image.place.urx) - std::max(box.llx, image.place.llx), 0.0) *
               std::max(std::min(box.ury, image.place.ury) - std::max(box.lly, image.place.lly), 0.0);
  image.level = matrix.a * matrix.b == 0 && matrix.c * matrix.d == 0;
  image.turns = matrix.a > 0 ? 0 : matrix.a < 0 ? 2 : matrix.b > 0 ? 1 : 3;
  return image;
}

bool Fills(const ImageOnPage& image, const PdfObject::Rectangle& box) {
  const auto near = [&](double one, double other) { return std::abs(one - other) * image.Finest() < kPointsAnInch; };
  return image.level && near(image.place.llx, box.llx) && near(image.place.lly, box.lly) &&
         near(image.place.urx, box.urx) && near(image.place.ury, box.ury);
}

// Poppler stretches an image over every pixel that it touches. So n pixels are drawn one for one, without a blur, if
// they span the length of n - 1. That would distort a page of narrow strips.
double OneForOne(double resolution, double pixels) {
  return pixels < 100 ? resolution : resolution * (pixels - 1) / pixels;
}

}  // namespace

double PixelsOf(const PdfObject& image, const char* side) {
  double most = 1;
  for (const PdfObject& each : {image, KeyOf(image, "/Mask"), KeyOf(image, "/SMask")}) {
    if (PdfObject pixels = KeyOf(each, side); pixels.isNumber()) most = std::max(most, pixels.getNumericValue());
  }
  return std::min(most, 1e9);
}

PdfGrid ChooseGrid(QPDFPageObjectHelper& page, const PageContent& content) {
  PdfGrid grid{ShownBox(page)};
  PdfObject::Rectangle& box = grid.box;
  std::vector<ImageOnPage> images;
  double covered = 0;
  double largest_area = 0;
  for (std::size_t at = 0; at < content.images.size(); ++at) {
    const ImageOnPage image = Measure(content.images[at], box);
    if (!(image.area > 0) || !std::isfinite(image.Finest())) continue;
    if (image.area >= largest_area) grid.largest = at;
    largest_area = std::max(largest_area, image.area);
    covered += image.area;
    images.push_back(image);
  }
  const bool much_covered = covered > (box.urx - box.llx) * (box.ury - box.lly) / 4;
  grid.is_scan = much_covered || (!images.empty() && !content.draws);

  // The finest image, passing over a logo or a stamp.
  std::ranges::stable_sort(images, std::greater(), &ImageOnPage::Finest);
  double finer = 0;
  const auto scan =
      std::ranges::find_if(images, [&](const ImageOnPage& each) { return (finer += each.area) >= covered / 10; });
  double least = kUsualResolution;
  if (!images.empty()) {
    const bool oversized = much_covered && std::max(box.urx - box.llx, box.ury - box.lly) > kLongestTrueSide;
    least = std::max(std::min(images[0].Finest(), kFinestForDetails), content.draws && !oversized ? least : 0);
  }
  const bool by_scan = grid.is_scan && scan->Finest() >= std::min(least, kLeastScanResolution) &&
                       (much_covered || scan->Finest() <= kFinestForDetails + 1);
  grid.resolution = by_scan ? scan->resolution : Resolution{least, least};
  grid.asked = by_scan && scan->level
                   ? Resolution{OneForOne(grid.resolution.x, scan->columns), OneForOne(grid.resolution.y, scan->rows)}
                   : grid.resolution;
  grid.filled = by_scan && Fills(*scan, box);
  if (grid.filled) box = scan->place;
  if (grid.asked.x != grid.resolution.x) {
    constexpr double kPastRounding = 0.002;  // So that an image's edge does not fall between two pixels
    box = {box.llx - kPastRounding, box.lly - kPastRounding, box.urx + kPastRounding, box.ury + kPastRounding};
  }
  const auto pixels = [](double points, double resolution) {
    const double exact = std::ceil(points * resolution / kPointsAnInch);
    return static_cast<std::uint64_t>(exact < 1e9 ? std::max(exact, 1.0) : 1e9);
  };
  grid.width = pixels(box.urx - box.llx, grid.asked.x);
  grid.height = pixels(box.ury - box.lly, grid.asked.y);
  grid.turns = by_scan && scan->level ? scan->turns : QuarterTurnsOf(page);
  if (grid.turns % 2 == 1) {
    std::swap(grid.width, grid.height);
    std::swap(grid.resolution.x, grid.resolution.y);
    std::swap(grid.asked.x, grid.asked.y);
  }
  return grid;
}

}  // namespace glyphd::reader
