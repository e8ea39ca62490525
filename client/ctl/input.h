// Goes through a command's files in order, and tells the user what is wrong with them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/ctl/console.h"
#include "client/ctl/plan.h"

namespace glyphd::ctl {

class Input {
 public:
  using TakeChunk = std::function<void(Chunk)>;
  // Is given neighbouring files of pages, and whether they teach.
  using TakePages = std::function<void(const std::vector<reader::Input>&, bool)>;

  // No chunk has more than `chunk_records` glyphs. `codes` is as in ReadOptions.
  Input(const Plan& plan, Console& console, std::size_t chunk_records, bool codes = false);

  // A file that cannot be read is reported and passed over. Without `take_pages`, pages are cut with no library.
  void ForEach(const TakeChunk& take, const TakePages& take_pages = {});
  // For `take_pages` to read or learn with.
  [[nodiscard]] const reader::Options& Options() const { return options_; }
  // Cuts pages with no library, and gives their glyphs.
  void CutPages(const std::vector<reader::Input>& files, const TakeChunk& take);
  // Numbers the glyphs, gives them the plan's bound, and hands them over a command's worth at a time.
  void HandOver(Chunk chunk, const TakeChunk& take);

  // For a Page or a LearntPage. False if it has an error.
  bool Report(const auto& page) {
    for (const reader::Notice& warning : page.warnings) console_.Warn(warning.Message());
    set_aside_ += page.set_aside;
    if (page.number <= last_page_) last_source_.clear();  // The same file may be named twice
    last_page_ = page.number;
    page.error.empty() ? void(gave_something_ = true) : Fail(page.error);
    return page.error.empty();
  }

  [[nodiscard]] double Progress() const { return progress_; }
  // Files failed, and no other gave anything.
  [[nodiscard]] bool GaveOnlyErrors() const { return failures_ > 0 && !gave_something_; }
  // Sums up what was set aside or could not be read, and gives the exit status.
  int Finish();

 private:
  void ReadRecords(std::size_t first, std::size_t end, const TakeChunk& take);
  void Fail(const std::string& message);
  void WarnOfZeros(const Chunk& chunk);

  const Plan& plan_;
  Console& console_;
  std::size_t chunk_records_;
  ReadOptions options_;
  double progress_ = 0;
  std::string last_source_;
  int last_page_ = -1;
  std::uint64_t glyphs_of_source_ = 0;
  std::string warned_source_;
  reader::SetAside set_aside_;
  bool gave_something_ = false;
  std::uint64_t failures_ = 0;
};

}  // namespace glyphd::ctl
