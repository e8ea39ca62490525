// Where a page of a PDF places its images and its text. What they look like is for the renderer to say.
// All of this runs within WithQpdf, and refuses a page whose content is past the limits.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ocr/image/qpdf.h"

namespace glyphd::reader {

struct PlacedImage {
  PdfObject image;    // For one within the content, only its size
  QPDFMatrix matrix;  // From its unit square to the page
};

struct PageContent {
  std::vector<PlacedImage> images;  // In the order of painting
  // How many images come before the first text that is not set to be invisible, if there is any.
  std::optional<std::size_t> first_text;
  bool draws = false;       // It has such text, or paths
  bool only_places = true;  // It places images and sets invisible text, and does nothing else
};

// What a viewer shows of the page.
PdfObject::Rectangle ShownBox(QPDFPageObjectHelper& page);
// Clockwise.
int QuarterTurnsOf(QPDFPageObjectHelper& page);

PageContent SurveyPage(QPDFPageObjectHelper& page);

// Takes out the text that is set to be invisible, and all that comes before the page has `images` images. Other pages
// keep theirs, even in forms that they share with it.
void RemoveText(QPDFPageObjectHelper& page, std::size_t images);

// Gives `object` a new name among the XObjects of `resources`, a dictionary.
std::string AddXObject(PdfObject resources, const PdfObject& object);
// Whether the page's resources have such a name.
bool HasOurXObject(const PdfObject& page);

}  // namespace glyphd::reader
