// Reads books: learns a typeface from pages and their transcriptions, and turns other pages into text.
//
//   glyphd::Matcher matcher;
//   const auto library = glyphd::reader::LibraryOf(matcher);
//   glyphd::reader::Learn(*library, {{.file = "001.tif"}});  // with 001.gt.txt beside it
//   glyphd::reader::Write(glyphd::reader::Read(*library, {{.file = "002.tif"}}), "book.pdf");
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "glyphd/encoder.h"
#include "glyphd/error.h"
#include "glyphd/page.h"
#include "glyphd/reader_library.h"

namespace glyphd {
class Matcher;
namespace client {
class Channel;
}
}  // namespace glyphd

namespace glyphd::reader {

// Both borrow their argument. Link glyphd::reader_engine for the first, and glyphd::reader_client for the second.
std::unique_ptr<Library> LibraryOf(Matcher& matcher);
// With a fingerprint, reading throws Error (kChanged) once the library has another.
std::unique_ptr<Library> LibraryOf(client::Channel& channel, std::string name, std::string fingerprint = {});

// A file of one or more pages, or else the pixels of one page, which are borrowed for the call.
struct Input {
  std::filesystem::path file;
  GlyphImage pixels;
  std::string name;                 // For messages about `pixels`
  std::optional<std::string> text;  // UTF-8, with a form feed between pages. Default: the boxes or text beside `file`
};

struct Options {
  unsigned threads = 0;  // 0: one for each core
  // Called often, on the caller's thread, with the share that is done. To cancel, throw from it.
  std::function<void(double)> progress;
  std::string pages;                       // To take from each file, counting from 1: "1-10,15,20-". Default: all
  std::uint64_t max_pixels = 200'000'000;  // A larger image is refused before it is decoded
  bool use_boxes = true;                   // A page with a .box file is cut at those
  std::filesystem::path texts;  // The folder of the transcriptions. Default: beside each file, or in its page/ or alto/
  bool use_layout = false;      // Each page has a PAGE or ALTO file, whose regions and lines are kept
  // For Learn: a model of Tesseract's, such as "eng". It reads a few of the pages that have no transcription.
  std::string tesseract;
  // For Read:
  bool use_transcriptions = false;  // A page that has one comes out with that text
  bool plain_cuts = false;          // Other pages are cut into their pieces of ink, and not by matching
  bool crops = false;               // Characters get their pictures, each shrunk to at most 96 pixels a side
  bool needs_labels = true;         // Otherwise a library with no labels gives plain cuts, and is not refused
};

// Read and Learn hand over each page in order, on the caller's thread, so memory does not grow with the number of
// pages. They throw Error for what the library refuses; a bad file or page has an error, and the others go on.

// All the pages are read with one version of the library.
void Read(Library& library, const std::vector<Input>& inputs, const std::function<void(Page)>& take,
          const Options& options = {});
// With no library, pages are cut plainly or at their boxes, and characters have only their records.
void Read(const std::vector<Input>& inputs, const std::function<void(Page)>& take, const Options& options = {});
std::vector<Page> Read(Library& library, const std::vector<Input>& inputs, const Options& options = {});

// Adds each page's letters, spacing and spelling to the library, in place of what the same page taught before. A page
// is cut at its boxes, or else aligned with its transcription. The library gets all of a page or none of it.
void Learn(Library& library, const std::vector<Input>& inputs, const std::function<void(LearntPage)>& take,
           const Options& options = {});
std::vector<LearntPage> Learn(Library& library, const std::vector<Input>& inputs, const Options& options = {});

struct WriteOptions {
  std::string format;   // txt, box, hocr, alto, page, pdf or proof; for an output whose name does not say
  std::string library;  // Its name, for the proof's corrections
  // Neither these files nor their transcriptions are written over; nor their boxes, with `use_boxes`.
  std::vector<std::filesystem::path> inputs;
  bool use_boxes = true;
  std::filesystem::path texts;  // As in Options
};

// Writes pages as they come. A file appears whole or not at all. Every member may throw Error.
class Writer {
 public:
  // `output` is a file, "-" for standard output, or a folder, which gets a file for each page, or a PDF for each input.
  explicit Writer(const std::filesystem::path& output, const WriteOptions& options = {});
  ~Writer();

  // A PDF and a proof show the page, so they open its file again.
  void Add(const Page& page);
  // Writes the rest, but leaves the file out of sight, so that several can appear together. It may be left out.
  void Flush();
  void Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The pages' sources count as inputs.
void Write(std::span<const Page> pages, const std::filesystem::path& output, WriteOptions options = {});

}  // namespace glyphd::reader
