#include "client/ctl/outputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/ctl/console.h"
#include "client/read/text/text.h"

namespace glyphd::ctl {

Format FormatOf(const std::string& path, const std::string& fallback) {
  constexpr std::string_view kKnown = "csv, jsonl, npy, txt, box and html";
  const std::string extension = std::filesystem::path(path).extension();
  std::optional<Format> format = FormatNamed(fallback);
  if (!fallback.empty() && !format) throw UsageError(fmt::format("no format {}: there are {}", fallback, kKnown));
  if (extension.empty()) {
    format = format.value_or(Format::kCsv);
  } else if (const auto named = FormatNamed(extension.substr(1))) {
    format = named;
  }
  if (!format) throw UsageError(fmt::format("{} names no format: there are {}; or give --format", path, kKnown));
  if (format == Format::kNpy && path == kStandardStream) {
    throw UsageError("an .npy file cannot go to standard output: give --output FILE.npy");
  }
  return *format;
}

void RefuseToOverwrite(const std::string& output, const InputOptions& inputs) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return;
  const auto is_output = [&](const auto& path) { return std::filesystem::equivalent(path, output, ignored); };
  if (std::ranges::any_of(inputs.files, is_output) || is_output(inputs.read.labels)) {
    throw UsageError(fmt::format("{} is both an input and the output", output));
  }
  for (const std::string& image : inputs.files) {
    if (const auto boxes = FindBeside(image, ".box"); inputs.read.use_boxes && boxes && is_output(*boxes)) {
      throw UsageError(fmt::format("{} holds the boxes and labels of {}: write to another file", output, image));
    }
  }
}

Outputs::Outputs(const std::vector<std::string>& paths, const std::string& fallback_format) {
  for (const std::string& path : paths) outputs_.emplace_back(path, FormatOf(path, fallback_format));
}

bool Outputs::Has(Format format) const { return std::ranges::count(outputs_, format, &Output::format) > 0; }

bool Outputs::HasOnly(Format format) const {
  return std::ranges::count(outputs_, format, &Output::format) == std::ssize(outputs_);
}

void Outputs::Begin(const Job& job, Entries& entries) {
  for (Output& output : outputs_) output.writer = MakeWriter(output.format, {output.file.Stream(), job, entries});
}

void Outputs::Write(const Answers& answers) {
  for (Output& output : outputs_) {
    output.writer->Write(answers);
    output.file.Check();
  }
}

void Outputs::Commit(const Tally& tally) {
  for (Output& output : outputs_) {
    output.writer->Finish(tally);
    output.file.Stream().flush();
    output.file.Check();
  }
  for (Output& output : outputs_) output.file.Commit();
}

}  // namespace glyphd::ctl
