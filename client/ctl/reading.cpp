#include "client/ctl/reading.h"

namespace glyphd::ctl {

ReadingOpener::ReadingOpener(client::Channel& channel, const Job& job)
    : library_(reader::LibraryOf(channel, job.library, job.description.fingerprint)) {}

std::unique_ptr<Source> ReadingOpener::Open(const std::string& file, const ReadOptions& options) {
  std::unique_ptr<Source> plain = OpenSource(file, options);
  if (!plain->HoldsUncutPages()) return plain;
  if (!page_reader_) page_reader_.emplace(*library_);
  if (!page_reader_->HasLabels()) return plain;
  return reader::OpenScans({.file = file}, options, [this, crops = options.crops](reader::ScannedPage page) {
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
