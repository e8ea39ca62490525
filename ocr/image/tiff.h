// What libtiff knows of a file, and libvips does not pass on: which images are pages, and which are damaged.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "ocr/image/image_file.h"

namespace glyphd::reader {

// At least one. Leaves out thumbnails and masks.
std::vector<ImagePage> ListTiffPages(const std::filesystem::path& path);

// Changes a file's bytes so that it has only this page. Decoders walk through all the pages to reach one.
void MakeOnlyPage(std::span<char> file, const TiffDirectory& directory);

// Both give the image as it is stored, without its orientation.
Samples ReadTiffAsRgba(const std::filesystem::path& path, const TiffDirectory& directory);
Samples ReadTiffOfDoubles(const std::filesystem::path& path, const TiffDirectory& directory);

// libtiff's decoders report damage and go on. This keeps the calling thread's first report, from now until the next
// call.
const std::string& WatchTiffDamage();

// Stops libtiff from printing.
void SilenceTiff();

}  // namespace glyphd::reader
