// The files that one job writes.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "client/ctl/files.h"
#include "client/ctl/input.h"
#include "client/output/writer.h"

namespace glyphd::ctl {

// The format that `path`'s extension names, or else `fallback`; CSV for a stream. Throws UsageError.
Format FormatOf(const std::string& path, const std::string& fallback);

// Throws UsageError if writing `output` would destroy an input, or the boxes or labels that are read with one.
void RefuseToOverwrite(const std::string& output, const InputOptions& inputs);

class Outputs {
 public:
  // Opens every file at once, so that one that cannot be written is known before the work.
  Outputs(const std::vector<std::string>& paths, const std::string& fallback_format);

  [[nodiscard]] bool Has(Format format) const;
  [[nodiscard]] bool HasOnly(Format format) const;

  void Begin(const Job& job, Entries& entries);
  void Write(const Answers& answers);
  // No file takes its place until all are written.
  void Commit(const Tally& tally);

 private:
  struct Output {
    Output(const std::string& path, Format format_of_path) : format(format_of_path), file(path) {}

    Format format;
    OutputFile file;
    std::unique_ptr<Writer> writer;
  };

  std::list<Output> outputs_;
};

}  // namespace glyphd::ctl
