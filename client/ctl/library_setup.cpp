#include "client/ctl/library_setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/model/model.h"
#include "glyphd/encoder.h"
#include "ocr/base/files.h"
#include "ocr/base/quoting.h"
#include "ocr/base/refuse.h"

namespace glyphd::ctl {
namespace {

// A DESCRIBE that fails would count as an error in the daemon's metrics.
bool LibraryExists(client::Channel& channel, const std::string& library) {
  return std::ranges::count(channel.Call(client::Libraries()), library) > 0;
}

std::vector<Record> SampleOf(client::Channel& channel, const std::string& library,
                             const client::Description& description) {
  constexpr std::uint64_t kSample = 32;
  std::vector<std::uint32_t> ids;
  for (std::uint64_t id = 0; id < description.next_id; id += 1 + description.next_id / kSample) ids.push_back(id);
  std::vector<Record> sample;
  if (ids.empty()) return sample;
  for (const std::optional<Record>& record : channel.Call(client::Records(library, ids))) {
    if (record) sample.push_back(*record);
  }
  return sample;
}

// The width of the codes that zeros have filled up. 0 unless they are enough, and dense enough, to show it.
std::size_t BitsOfCodes(std::span<const Record> codes) {
  std::size_t bytes = 0;
  std::size_t filled = 0;
  for (const Record& code : codes) {
    for (std::size_t at = 0; at < code.cells.size(); ++at) {
      if (code.cells[at] == 0) continue;
      bytes = std::max(bytes, at + 1);
      ++filled;
    }
  }
  return codes.size() >= 4 && bytes >= 8 && 10 * filled > 9 * bytes * codes.size() ? 8 * bytes : 0;
}

// Of the first few: the share whose levels have the root mean square, about 6.5, that our encoder gives them.
double ShareScaled(std::span<const Record> records) {
  records = records.first(std::min<std::size_t>(records.size(), 32));
  const auto scaled = std::ranges::count_if(records, [](const Record& record) {
    int sum = 0;
    for (std::size_t cell = 0; cell < kCells; ++cell) sum += record.Level(cell) * record.Level(cell);
    return sum > 5.5 * 5.5 * kCells && sum < 6.8 * 6.8 * kCells;
  });
  return 1.0 * scaled / records.size();
}

bool HaveNoMetrics(std::span<const Record> records) {
  return !records.empty() && std::ranges::all_of(records, [](const Record& record) { return record.known == 0; });
}

bool SeemEncoded(std::span<const Record> records) {
  return !records.empty() && records[0].Knows(kAspect) && ShareScaled(records) > 0.8;
}

bool SeemRaw(std::span<const Record> records) { return HaveNoMetrics(records) && ShareScaled(records) < 0.5; }

}  // namespace

std::string ReadModel(const std::string& path) {
  const std::string text = ReadWhole(path, Model::kMaxTextBytes);
  try {
    return Model::Parse(text)->text;
  } catch (const Error& error) {
    throw Error(error.Kind(), fmt::format("{}: {}", path, error.what()));
  }
}

client::Description FindOrCreate(client::Channel& channel, const Plan& plan, Origin first_records) {
  const std::string& library = plan.library;
  const auto model = plan.model_file.empty() ? std::nullopt : std::optional(ReadModel(plan.model_file));
  if (!LibraryExists(channel, library)) {
    try {
      channel.Call(client::Create(
          library, model, first_records == Origin::kImages && plan.encoder.empty() ? kEncoderName : plan.encoder));
    } catch (const Error& error) {
      // Another client may have made it meanwhile.
      if (error.Kind() != ErrorKind::kInvalid || !LibraryExists(channel, library)) throw;
    }
  }

  client::Description found = channel.Call(client::Describe(library));
  if (model && Model::Parse(*model)->tables != Model::Parse(found.model)->tables) {
    throw Error(ErrorKind::kInvalid,
                fmt::format("library {0} exists with another model: leave out --model, or change it with "
                            "'glyphctl remodel {0} {1}'",
                            library, plan.model_file));
  }
  if (!plan.encoder.empty() && plan.encoder != found.encoder) {
    throw Error(ErrorKind::kInvalid, fmt::format("library {} exists with the encoder {}, not {}", library,
                                                 JsonString(found.encoder), JsonString(plan.encoder)));
  }
  return found;
}

bool HoldsCodes(const client::Description& library) {
  return library.encoder != kEncoderName && Model::Parse(library.model)->tables.CountsBits();
}

bool HoldsCodes(client::Channel& channel, const Plan& plan) {
  if (LibraryExists(channel, plan.library)) return HoldsCodes(channel.Call(client::Describe(plan.library)));
  return !plan.model_file.empty() && HoldsCodes({.model = ReadModel(plan.model_file), .encoder = plan.encoder});
}

void OriginCheck::Check(const Chunk& chunk, const client::Description& description) {
  const auto sample = [&]() -> std::span<const Record> {
    if (!sample_) sample_ = SampleOf(channel_, library_, description);
    return *sample_;
  };
  const bool unnamed = description.encoder.empty();
  if (chunk.origin == Origin::kCodes &&
      (description.encoder == kEncoderName || (unnamed && SeemRaw(chunk.records) && SeemEncoded(sample())))) {
    RefuseInput(
        "{}: library {} was made by the encoder, which centres and scales each glyph, but these are raw grids "
        "or codes: give it images, or the records that `glyphctl encode` makes of them",
        chunk.source, library_);
  }
  if (chunk.origin == Origin::kCodes) {
    if (!code_bits_) code_bits_ = HoldsCodes(description) ? BitsOfCodes(sample()) : 0;
    if (const std::size_t bits = *code_bits_ == 0 ? 0 : BitsOfCodes(chunk.records); bits != 0 && bits != *code_bits_) {
      RefuseInput("{}: holds codes of {} bits, but those of library {} have {}", chunk.source, bits, library_,
                  *code_bits_);
    }
  }
  if (chunk.origin == Origin::kRecords && unnamed && SeemEncoded(chunk.records) && SeemRaw(sample())) {
    RefuseInput(
        "{}: these records come from the encoder, but library {} holds raw grids or codes: give it the same as "
        "it was filled with, and not through `glyphctl encode`",
        chunk.source, library_);
  }
  if (chunk.origin != Origin::kImages || description.encoder == kEncoderName || takes_images_) return;
  if (!description.encoder.empty()) {
    RefuseInput(
        "{}: library {} was made with the encoder {}, and this glyphctl encodes images with \"{}\": give it "
        "records from that encoder, or import the images into a new library",
        chunk.source, library_, JsonString(description.encoder), kEncoderName);
  }
  if (HoldsCodes(description)) {
    RefuseInput("{}: library {} holds binary codes, but these are images: give it bits (0 and 1) or packed bytes",
                chunk.source, library_);
  }
  // The library names no encoder. Ours always knows some metrics, so entries with none are not from it.
  if (HaveNoMetrics(sample())) {
    RefuseInput(
        "{}: library {} holds raw grids, but the encoder centres and scales images: give it grids, or import "
        "its glyphs as images into a new library",
        chunk.source, library_);
  }
  takes_images_ = true;
}

}  // namespace glyphd::ctl
