// Small capitals, made by shrinking a book's capitals.
#pragma once

#include "ocr/train/centres.h"
#include "ocr/train/page_store.h"

namespace glyphd::reader {

// `book` has a centre for each entry. They are labelled in the case that the book's own small capitals have, or in
// both.
void AddSmallCapitals(const Centres& book, PageEntries& page);

}  // namespace glyphd::reader
