// The files that one job writes.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/ctl/files.h"
#include "client/ctl/input.h"
#include "client/tables/formats.h"

namespace glyphd::ctl {

// The format that `path`'s name gives, or else the one named `fallback`; CSV for a stream. Throws UsageError.
const Format& FormatOf(const std::string& path, const std::string& fallback);

// Throws UsageError if writing `output` would destroy an input, or the boxes, labels or text that are read with one.
void RefuseToOverwrite(const std::string& output, const InputOptions& inputs);

class Outputs {
 public:
  // Opens every file at once, so that one that cannot be written is known before the work. A folder gets a file for
  // each page.
  Outputs(const std::vector<std::string>& paths, const std::string& fallback_format, InputOptions inputs);

  [[nodiscard]] bool Needs(Need need) const;

  void Begin(const Job& job, Entries& entries);
  // A blank page has answers too, for no glyph.
  void Write(const Answers& answers);
  // Outside folders, no file takes its place until all are written.
  void Commit(const Tally& tally);

 private:
  struct Output {
    Output(std::string path_given, const Format& its_format) : path(std::move(path_given)), format(its_format) {}

    std::string path;
    const Format& format;
    std::optional<OutputFile> file;  // None for a folder
    std::unique_ptr<Writer> writer;
  };

  InputOptions inputs_;
  std::list<Output> outputs_;
};

}  // namespace glyphd::ctl
