// A Matcher in this process, for the reader.
#include "glyphd/matcher.h"
#include "glyphd/reader.h"

namespace glyphd::reader {
namespace {

class MatcherLibrary final : public Library {
 public:
  explicit MatcherLibrary(Matcher& matcher) : matcher_(matcher) {}

  std::vector<Result> Top(std::span<const Record> records, unsigned k, std::uint16_t margin) override {
    return matcher_.Top(records, k, /*distinct=*/true, {.labelled = true}, margin);
  }

  std::vector<Entry> Entries() override {
    std::vector<Entry> entries;
    const std::uint32_t end = matcher_.Describe().next_id;
    for (std::uint32_t id = 0; id < end; ++id) {
      std::string label = matcher_.LabelOf(id).value_or("");
      const std::optional<Record> record = label.empty() ? std::nullopt : matcher_.RecordOf(id);
      if (record) entries.push_back({id, *record, std::move(label)});
    }
    return entries;
  }

  std::uint32_t Add(std::span<const Record> records, std::span<const std::string> labels) override {
    return matcher_.Add(records, labels);
  }
  void Remove(std::span<const std::uint32_t> ids) override { matcher_.Remove(ids); }
  Notes ReadNotes(std::string_view prefix) override { return matcher_.Notes(prefix); }
  void WriteNotes(const Notes& notes) override { matcher_.Annotate(notes); }

 private:
  Matcher& matcher_;
};

}  // namespace

std::unique_ptr<Library> LibraryOf(Matcher& matcher) { return std::make_unique<MatcherLibrary>(matcher); }

}  // namespace glyphd::reader
