// Reads a page by matching every plausible cut of it.
#pragma once

#include <vector>

#include "ocr/recognise/page_search.h"

namespace glyphd::reader {

// Safe from any thread. Like every cutter, it leaves the page's source, number, name and resolution to its caller.
Page ReadByMatching(const Scan& scan, const Typeface& typeface, const MatchRecords& match, bool crops);

// With its size and the layout's warnings, but no regions yet.
Page EmptyPageOf(const Layout& layout);
// With its type, and its id and outline if it was given.
Region EmptyRegionOf(const LayoutRegion& region);
// Gives `line` the id, outline and baseline that were given for it, if any.
void KeepGiven(const LayoutLine& laid_out, Line& line);
// In the scan's pixels.
std::vector<Point> BaselineOf(const LayoutLine& line, double text_size, const PageFrame& frame);

// The chance that a character is right, from its share of the paths and its score.
float Confidence(float share, unsigned score);

}  // namespace glyphd::reader
