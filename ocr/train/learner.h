// Takes transcribed pages one by one, and writes what they teach to a library.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ocr/formats/transcription.h"
#include "ocr/page/labelled_box.h"
#include "ocr/train/page_store.h"
#include "ocr/train/rounds.h"

namespace glyphd::reader {

// A page on its way into a library. With neither `page` nor `entries`, it changes nothing.
struct TranscribedPage {
  LearntPage learnt;  // So far. Its messages do not name the page yet
  std::string name;
  PageText text;
  std::uint64_t digest = 0;
  std::optional<AlignedPage> page;     // Still to be aligned
  std::optional<PageEntries> entries;  // Ready to be stored
  std::optional<CheckedLine> checked;  // It is kept, whether or not the line teaches anything
};

// Both are safe from any thread, and throw Error for a bad transcription.
TranscribedPage PrepareText(const Scan& scan, PageText text);
TranscribedPage PrepareBoxes(const Scan& scan, std::span<const LabelledBox> boxes);

// Pages are aligned and stored a dozen or so together, so memory does not grow with their number.
class Learner {
 public:
  // `report` gets each page, in order, once the library has it. Progress is that of the pages in hand.
  Learner(Library& library, AlignOptions options, std::function<void(TranscribedPage)> report);

  void Add(TranscribedPage transcribed);
  // Learns from the pages that are waiting.
  void Finish();

 private:
  // Gives entries to the pages that align.
  void Align(std::span<TranscribedPage> given);

  PageStore store_;
  AlignOptions options_;
  std::function<void(TranscribedPage)> report_;
  std::vector<TranscribedPage> waiting_;
  std::size_t waiting_candidates_ = 0;
  std::vector<Library::Entry> earlier_;  // What the library held before
  std::optional<Centres> known_;
  bool has_stand_ins_ = false;
};

}  // namespace glyphd::reader
