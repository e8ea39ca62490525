#include "client/ctl/reading.h"

#include "client/output/documents/sealed_xml.h"
#include "client/reader/transcription.h"

namespace glyphd::ctl {

ReadingOpener::ReadingOpener(client::Channel& channel, const Job& job)
    : library_(reader::LibraryOf(channel, job.library, job.description.fingerprint)) {}

std::unique_ptr<Source> ReadingOpener::Open(const std::string& file, const ReadOptions& options) {
  std::unique_ptr<Source> plain = OpenSource(file, options);
  if (!plain->HoldsUncutPages()) return plain;
  if (!page_reader_) page_reader_.emplace(*library_);
  if (!page_reader_->HasLabels()) return plain;
  const auto text = reader::FindTranscription(file);
  const bool own_text = text && IsUneditedReading(*text);
  return reader::OpenScans({.file = file}, options, [this, own_text, crops = options.crops](reader::ScannedPage page) {
    if (own_text) page.text.reset();  // An earlier reading says nothing of the error rate
    return page_reader_->Read(std::move(page), crops);
  });
}

std::vector<Result> ResultsOf(const reader::Page& page, unsigned k) {
  std::vector<Result> results;
  for (const reader::Character* character : reader::CharactersOf(page)) {
    const std::size_t end = results.size() + k;
    results.push_back({character->id, character->score});
    for (const reader::Match& rival : character->rivals) results.push_back({rival.id, rival.score});
    results.resize(end, {.score = character->record.bound});
  }
  return results;
}

}  // namespace glyphd::ctl
