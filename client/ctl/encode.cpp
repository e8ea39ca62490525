#include "client/ctl/encode.h"

#include <fmt/format.h>
#include <unistd.h>

#include "client/ctl/outputs.h"
#include "client/tables/csv_writer.h"
#include "glyphd/encoder.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "proto/npy.h"

namespace glyphd::ctl {
namespace {

// A label a line. The file comes into being with the first label.
class LabelsBeside {
 public:
  explicit LabelsBeside(std::filesystem::path records) : path_(records.replace_extension(".labels")) {}

  void Write(const Chunk& chunk) {
    if (chunk.labels.empty()) unwritten_ += chunk.records.size();
    for (const std::string& label : chunk.labels) {
      if (!file_) file_.emplace(path_);
      for (; unwritten_ > 0; --unwritten_) file_->Stream() << '\n';
      file_->Stream() << label << '\n';
    }
  }

  void Commit(Console& console) {
    if (file_) {
      for (; unwritten_ > 0; --unwritten_) file_->Stream() << '\n';
      file_->Commit();
      console.Tell("Labels written to " + path_.string());
    } else if (std::filesystem::exists(path_)) {
      console.Warn(path_.string() + " was there before, and will be read as the labels of these records");
    }
  }

 private:
  std::filesystem::path path_;
  std::optional<OutputFile> file_;
  std::uint64_t unwritten_ = 0;
};

std::string RecordRows(const Chunk& chunk) {
  const std::string source = CsvField(ValidUtf8(chunk.source));
  std::string text;
  for (std::size_t glyph = 0; glyph < chunk.records.size(); ++glyph) {
    PutOrigin(text, source, chunk, glyph);
    Put(text, ',', chunk.labels.empty() ? "" : CsvField(chunk.labels[glyph]), ',');
    const std::span bytes(reinterpret_cast<const std::uint8_t*>(&chunk.records[glyph]), sizeof(Record));
    fmt::format_to(std::back_inserter(text), "{:02x}\n", fmt::join(bytes, ""));
  }
  return text;
}

}  // namespace

int EncodeFiles(const InputOptions& options, const std::string& output, Console& console) {
  const std::string_view format = FormatOf(output, "").name;
  if (format != "npy" && format != "csv") throw UsageError("encode writes .npy or .csv");
  RefuseToOverwrite(output, options);
  if (output == kStandardStream && isatty(STDOUT_FILENO) == 1) console.HideProgress();
  OutputFile file(output);
  LabelsBeside labels(output);
  Input input(options, Input::Use::kRequests, console);
  std::optional<Chunk> chunk = input.Next();
  if (input.GaveOnlyErrors()) return input.Finish();

  std::optional<NpyWriter> array;
  if (format == "npy") {
    array.emplace(file.Stream(), kNpyRecord);
  } else {
    file.Stream() << kOriginColumns << ",label,record\n";
  }
  std::uint64_t glyphs = 0;
  bool from_images = false;
  for (; chunk; chunk = input.Next()) {
    if (array) {
      array->Append(std::as_bytes(std::span(chunk->records)), chunk->records.size());
      labels.Write(*chunk);
    } else {
      file.Stream() << RecordRows(*chunk);
    }
    file.Check();
    glyphs += chunk->records.size();
    from_images |= chunk->encoded;
    console.Progress(input.Progress(), glyphs);
  }
  if (array) array->Finish();
  file.Commit();
  console.Tell(Counted(glyphs, "record") + " written");
  if (array && from_images)
    console.Tell(fmt::format("To make a library of them, import with --encoder {}", kEncoderName));
  if (array) labels.Commit(console);
  return input.Finish();
}

}  // namespace glyphd::ctl
