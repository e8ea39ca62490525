#include <fmt/format.h>

#include "client/ctl/input.h"
#include "client/ctl/verbs.h"
#include "glyphd/encoder.h"
#include "ocr/base/files.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"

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
      std::filesystem::rename(path_, path_.string() + ".old");
      console.Tell(fmt::format("{0} is not of these records, so it is now {0}.old", path_.string()));
    }
  }

 private:
  std::filesystem::path path_;
  std::optional<OutputFile> file_;
  std::uint64_t unwritten_ = 0;
};

std::string RecordRows(const Chunk& chunk) {
  const std::string source = CsvField(ValidUtf8(chunk.source));
  TextBlock text;
  for (std::size_t glyph = 0; glyph < chunk.records.size(); ++glyph) {
    PutOrigin(text, source, chunk, glyph);
    Put(text, ',', chunk.labels.empty() ? "" : CsvField(chunk.labels[glyph]), ',');
    const std::span bytes(reinterpret_cast<const std::uint8_t*>(&chunk.records[glyph]), sizeof(Record));
    text += fmt::format("{:02x}\n", fmt::join(bytes, ""));
  }
  return std::string(text.Take());
}

}  // namespace

int EncodeFiles(const Plan& plan, Console& console) {
  OutputFile file(plan.file);
  LabelsBeside labels(plan.file);
  std::optional<NpyWriter> array;
  if (plan.outputs[0].table->name == "npy") array.emplace(file.Stream(), kNpyRecord);
  std::string heading = array ? "" : fmt::format("{},label,record\n", kOriginColumns);
  std::uint64_t glyphs = 0;
  bool from_images = false;
  Input input(plan, console, plan.chunk_records);
  input.ForEach([&](const Chunk& chunk) {
    if (array) {
      array->Append(std::as_bytes(std::span(chunk.records)), chunk.records.size());
      labels.Write(chunk);
    } else {
      file.Stream() << std::exchange(heading, {}) << RecordRows(chunk);
    }
    file.Check();
    glyphs += chunk.records.size();
    from_images |= chunk.origin == Origin::kImages;
    console.Progress(input.Progress(), glyphs);
  });
  if (input.GaveOnlyErrors()) return input.Finish();
  file.Stream() << heading;
  if (array) array->Finish();
  file.Commit();
  console.Tell(Counted(glyphs, "record") + " written");
  if (array && from_images)
    console.Tell(fmt::format("To make a library of them, import with --encoder {}", kEncoderName));
  if (array) labels.Commit(console);
  return input.Finish();
}

}  // namespace glyphd::ctl
