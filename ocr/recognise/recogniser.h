// Turns scans into pages with one version of a library.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "glyphd/reader_library.h"
#include "ocr/layout/scan.h"
#include "ocr/recognise/typeface.h"

namespace glyphd::reader {

// Throws Error (kInvalid) for a library that names another encoder than ours.
std::unique_ptr<Library::Version> PinForImages(Library& library);

// Holds what the library threw. That ends a job, whereas any other failure spoils only its page.
struct LibraryFailure : std::exception, std::nested_exception {};

// Safe from any thread. The library outlives it.
class Recogniser {
 public:
  explicit Recogniser(Library& library);

  [[nodiscard]] bool HasLabels() const { return !entries_.empty(); }
  // Both throw LibraryFailure.
  Page Read(const Scan& scan, bool crops);
  // Gives each character of a page that is already cut its best match and a rival.
  void Name(Page& page);
  // Those of the page with this digest, the latest last. Only after Read.
  [[nodiscard]] std::vector<CheckedLine> CheckedLinesOf(std::uint64_t digest) const;
  // Gives each character that was typed, and not matched, the nearest entry with its label, if there is one.
  void NameTyped(Page& page) const;

 private:
  const Typeface& GetTypeface();

  std::unique_ptr<Library::Version> version_;
  bool default_model_;
  std::vector<Library::Entry> entries_;
  std::mutex mutex_;                  // Guards the making of the next two
  std::optional<Typeface> typeface_;  // Made for the first page that needs it
  std::multimap<std::uint64_t, std::pair<std::uint32_t, CheckedLine>> checked_;  // By page; with its note's first id
};

}  // namespace glyphd::reader
