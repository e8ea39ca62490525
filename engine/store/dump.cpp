#include "engine/store/dump.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/store/checksum.h"
#include "engine/store/entries.h"
#include "glyphd/error.h"
#include "proto/fields.h"

namespace glyphd {
namespace {

constexpr std::string_view kDumpMagic = "GLYPHDMP";
constexpr std::size_t kDumpFrameBytes = kDumpMagic.size() + 3 * sizeof(std::uint32_t);  // Version, length, checksum

// A cursor among the entries is the id of the page's first entry, plus one. Among the notes it is one more than the
// first note's position, times this, plus the number of its bytes that earlier pages hold.
constexpr std::uint64_t kNoteCursor = std::uint64_t{1} << 33U;

std::string FrameDumpPage(std::string_view body) {
  std::string page(kDumpMagic);
  page.reserve(kDumpFrameBytes + body.size());
  AppendField(page, kNewestFormat);
  AppendSized(page, body);
  AppendField(page, Checksum(page));
  return page;
}

// Finds the pages again in a dump that was cut anywhere.
class DumpPages {
 public:
  explicit DumpPages(std::span<const std::string> pieces) : pieces_(pieces) {
    for (const std::string& piece : pieces) left_ += piece.size();
  }

  [[nodiscard]] std::size_t BytesLeft() const { return left_; }
  [[nodiscard]] std::uint32_t Version() const { return version_; }

  // The body of the next page. The view lasts until the next call.
  std::string_view Next() {
    ++number_;
    page_.clear();
    if (!kDumpMagic.starts_with(Extend(std::min(left_, kDumpMagic.size())))) {
      throw Error(ErrorKind::kInvalid, number_ == 1 ? "it is not a glyphd dump" : Damaged());
    }
    const std::uint32_t version = ExtendByNumber();
    if (version < 1 || version > kNewestFormat) {
      throw Error(ErrorKind::kInvalid, fmt::format("it has format version {} and this glyphd reads up to version {}: "
                                                   "restore it with the release that wrote it",
                                                   version, kNewestFormat));
    }
    if (number_ == 1) version_ = version;
    const std::size_t body_bytes = Extend(ExtendByNumber()).size();
    const std::uint32_t checksum = Checksum(page_);
    if (ExtendByNumber() != checksum) throw Error(ErrorKind::kInvalid, Damaged());
    return std::string_view(page_).substr(kDumpFrameBytes - sizeof checksum, body_bytes);
  }

 private:
  [[nodiscard]] std::string Damaged() const { return fmt::format("its page {} is damaged", number_); }

  std::uint32_t ExtendByNumber() { return FieldReader(Extend(sizeof(std::uint32_t))).Take<std::uint32_t>(); }

  std::string_view Extend(std::size_t count) {
    if (count > left_) throw Error(ErrorKind::kInvalid, fmt::format("it is cut off in page {}", number_));
    left_ -= count;
    for (std::size_t wanted = count; wanted > 0;) {
      while (piece_.empty()) {
        piece_ = pieces_.front();
        pieces_ = pieces_.subspan(1);
      }
      const std::string_view taken = piece_.substr(0, wanted);
      page_ += taken;
      piece_.remove_prefix(taken.size());
      wanted -= taken.size();
    }
    return std::string_view(page_).substr(page_.size() - count);
  }

  std::span<const std::string> pieces_;
  std::string_view piece_;
  std::size_t left_ = 0;
  std::size_t number_ = 0;
  std::uint32_t version_ = 0;
  std::string page_;
};

Snapshot ReadDumpPages(DumpPages& pages, std::size_t max_entries) {
  FieldReader first(pages.Next());
  LibraryHead head;
  head.next_id = first.Take<std::uint32_t>();
  head.size = first.Take<std::uint32_t>();
  head.fingerprint = first.TakeSized();
  head.encoder = first.TakeSized();
  head.model = first.TakeSized();
  const std::string notes_checksum = pages.Version() == 1 ? Notes().Checksum() : std::string(first.TakeSized());
  if (head.size > max_entries) {
    throw Error(ErrorKind::kLimit,
                fmt::format("it has {} entries, past max_library_size ({})", head.size, max_entries));
  }
  LibraryBuilder builder(std::move(head));
  builder.Read(first.Rest());
  while (pages.BytesLeft() > 0 && (pages.Version() == 1 || !builder.Full())) builder.Read(pages.Next());
  Snapshot library = std::move(builder).Finish();

  Notes::ByName notes;
  while (pages.BytesLeft() > 0) {
    for (FieldReader reader(pages.Next()); !reader.Rest().empty();) {
      std::string& note = notes[std::string(reader.TakeSized())];
      note += reader.TakeSized();
    }
  }
  library.Annotate(std::move(notes));
  if (library.AllNotes().Checksum() != notes_checksum) {
    throw Error(ErrorKind::kInvalid, "its notes are cut off, or are those of another version");
  }
  return library;
}

DumpPage DumpNotes(const Snapshot& library, std::uint64_t cursor, std::size_t max_bytes) {
  const auto notes = library.AllNotes().StartingWith("");
  std::string body;
  for (std::size_t position = cursor / kNoteCursor - 1, done = cursor % kNoteCursor; position < notes.size();) {
    const Note& note = *notes[position];
    const std::size_t used = kDumpFrameBytes + body.size() + 2 * sizeof(std::uint32_t) + note.name.size();
    if (used >= max_bytes && !body.empty()) {
      return {FrameDumpPage(body), (position + 1) * kNoteCursor + done};
    }
    const auto piece = std::string_view(note.bytes).substr(done, std::max(max_bytes, used + 1) - used);
    AppendSized(body, note.name);
    AppendSized(body, piece);
    done = (done + piece.size()) % note.bytes.size();
    if (done == 0) ++position;
  }
  return {FrameDumpPage(body), 0};
}

}  // namespace

DumpPage DumpFrom(const Snapshot& library, std::uint64_t cursor, std::size_t max_bytes) {
  if (cursor >= kNoteCursor) return DumpNotes(library, cursor, max_bytes);
  std::string body;
  if (cursor == 0) {
    AppendField(body, library.NextId());
    AppendField(body, static_cast<std::uint32_t>(library.Size()));
    AppendSized(body, library.Fingerprint());
    AppendSized(body, library.Encoder());
    AppendSized(body, library.GetModel().text);
    AppendSized(body, library.AllNotes().Checksum());
  }
  std::uint64_t next = library.AllNotes().Empty() ? 0 : kNoteCursor;
  library.ForEach(cursor == 0 ? 0 : static_cast<std::uint32_t>(cursor - 1), [&](const Entry& entry) {
    if (!body.empty() && kDumpFrameBytes + body.size() + kStoredEntryBytes + entry.label.size() > max_bytes) {
      next = std::uint64_t{entry.id} + 1;
      return false;
    }
    AppendEntry(body, entry);
    return true;
  });
  return {FrameDumpPage(body), next};
}

Snapshot ReadDump(std::span<const std::string> pieces, std::size_t max_entries) {
  try {
    DumpPages pages(pieces);
    return ReadDumpPages(pages, max_entries);
  } catch (const Error& error) {
    throw Error(error.Kind(), fmt::format("cannot restore this dump: {}", error.what()));
  }
}

}  // namespace glyphd
