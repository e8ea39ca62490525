// The glyphs of a command's files, a command's worth at a time, with what is wrong with them told to the user.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "client/ctl/console.h"
#include "client/records/chunk_reader.h"

namespace glyphd::ctl {

struct InputOptions {
  std::vector<std::string> files;
  ReadOptions read;
  bool ignore_labels = false;
  bool plain_cuts = false;
};

// Takes glyphs [at, end) out of `chunk`.
Chunk SplitOff(Chunk& chunk, std::size_t at);

class Input {
 public:
  // Records that become entries need no bound or limit.
  enum class Use { kRequests, kEntries };

  // `bound` is given to every record.
  Input(const InputOptions& options, Use use, Console& console, std::optional<std::uint16_t> bound = {},
        SourceOpener open = {});

  // From 1 to ReadOptions::chunk_records glyphs, but a page that is read or learnt from comes whole, and a blank page
  // of requests has none. A file that cannot be read is reported and passed over.
  std::optional<Chunk> Next();

  [[nodiscard]] double Progress() const { return reader_.Progress(); }
  // Files failed, and no glyph came from any other.
  [[nodiscard]] bool GaveOnlyErrors() const { return failures_ > 0 && !gave_something_; }
  // Sums up what was set aside or could not be read, and gives the exit status.
  int Finish();

 private:
  void Admit(Chunk chunk);
  void WarnOfZeros(const Chunk& chunk);

  Reader reader_;
  Console& console_;
  Use use_;
  std::optional<std::uint16_t> bound_;
  bool ignore_labels_;
  std::size_t chunk_records_;
  std::deque<Chunk> ready_;
  std::string warned_source_;
  SetAside set_aside_;
  bool gave_something_ = false;
  std::uint64_t failures_ = 0;
};

}  // namespace glyphd::ctl
