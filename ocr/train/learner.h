// Takes transcribed pages one by one, and writes what they teach to a library.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ocr/inputs.h"
#include "ocr/train/page_store.h"
#include "ocr/train/rounds.h"

namespace glyphd::reader {

// A page that is ready to be aligned.
struct TranscribedPage {
  LearntPage learnt;   // With its source, number and warnings so far
  std::string prefix;  // Of messages about it
  std::string text_file;
  bool shares_text = false;
  std::string misread;
  std::uint64_t digest = 0;
  std::optional<AlignedPage> page;  // Nothing if it has no text
};

// Gives a chunk whose `made` is a shared_ptr<TranscribedPage>. Safe from any thread. Throws Error for a bad
// transcription.
Chunk PrepareToLearn(ScannedPage scanned);

// Pages are aligned a dozen or so together, so memory does not grow with their number.
class Learner {
 public:
  // `report` gets each page's outcome, in order, once the library has it. Progress is that of the pages in hand.
  Learner(PageStore& store, Options options, std::function<void(LearntPage)> report);

  void Add(TranscribedPage transcribed);
  // Learns from the pages that are waiting.
  void Finish();

 private:
  PageStore& store_;
  Options options_;
  std::function<void(LearntPage)> report_;
  std::vector<TranscribedPage> waiting_;
  std::size_t waiting_candidates_ = 0;
  std::vector<Library::Entry> earlier_;  // What the library held before
  std::optional<Centres> known_;
  bool has_stand_ins_ = false;
};

}  // namespace glyphd::reader
