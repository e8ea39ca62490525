// Halftones, woodcuts and ornaments: stretches of the page that are dark or busy with ink that is in no word.
#pragma once

#include <vector>

#include "ocr/layout/labels.h"

namespace glyphd::reader {

// `loose` says which components lie far from any word. Those, and the very large, may be parts of pictures.
void LabelPictures(const Components& components, const Words& words, const std::vector<bool>& loose, InkLabels& labels);

}  // namespace glyphd::reader
