// A Matcher in this process, for the reader.
#include "glyphd/matcher.h"
#include "glyphd/reader.h"

namespace glyphd::reader {
namespace {

class MatcherVersion final : public Library::Version {
 public:
  explicit MatcherVersion(std::shared_ptr<const Matcher> pinned)
      : Version(pinned->Describe()), matcher_(std::move(pinned)) {}

  std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin, bool labelled) override {
    return matcher_->Top(records, k, /*distinct=*/true, {.labelled = labelled}, margin);
  }

  std::vector<Library::Entry> Entries() override {
    std::vector<Library::Entry> entries;
    for (std::uint32_t id = 0; id < next_id; ++id) {
      std::string label = matcher_->LabelOf(id).value_or("");
      if (!label.empty()) entries.push_back({id, *matcher_->RecordOf(id), std::move(label)});
    }
    return entries;
  }

  Library::Notes ReadNotes(std::string_view prefix) override { return matcher_->Notes(prefix); }

 private:
  std::shared_ptr<const Matcher> matcher_;
};

class MatcherLibrary final : public Library {
 public:
  explicit MatcherLibrary(Matcher& matcher) : matcher_(matcher) {}

  std::unique_ptr<Version> Pin() override { return std::make_unique<MatcherVersion>(matcher_.Pin()); }
  void Amend(const Amendment& amendment) override { matcher_.Amend(amendment); }

 private:
  Matcher& matcher_;
};

}  // namespace

std::unique_ptr<Library> LibraryOf(Matcher& matcher) { return std::make_unique<MatcherLibrary>(matcher); }

}  // namespace glyphd::reader
