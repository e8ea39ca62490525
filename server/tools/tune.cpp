#include "server/tools/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "engine/opencl/tune_search.h"
#include "engine/opencl/tune_winners.h"
#include "engine/scoring/samples.h"
#include "glyphd/error.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

auto NamingFile(const std::filesystem::path& file, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(error.Kind(), file.string() + ": " + error.what());
  }
}

std::vector<std::shared_ptr<const Model>> ModelsToTune(const std::filesystem::path& file) {
  if (file.empty()) return {Model::Default(), Model::Parse("cell = 'squared'"), Model::Parse("cell = 'absolute'")};
  return {NamingFile(file, [&] {
    std::ifstream stream(file, std::ios::binary);
    std::string text(Model::kMaxTextBytes + 1, '\0');
    stream.read(text.data(), static_cast<std::streamsize>(text.size()));
    if (!stream.is_open() || stream.bad()) throw Error(ErrorKind::kInvalid, std::generic_category().message(errno));
    text.resize(stream.gcount());
    return Model::Parse(text);
  })};
}

std::vector<Record> RecordsToTune(const std::filesystem::path& file, std::size_t most) {
  return NamingFile(file, [&] {
    std::vector<Record> records = NpyReader(file).ReadRecords(most);
    if (records.empty()) throw Error(ErrorKind::kInvalid, "it holds no records");
    return records;
  });
}

// A small library and a large one, each with about as many requests as a launch gets.
std::vector<TuningLoad> LoadsToTune(const TuneArguments& arguments, const DeviceInfo& device, const Model& model) {
  constexpr std::size_t kSmall = 1024;
  constexpr std::size_t kLarge = 65536;
  const auto requests_for = [&](std::size_t candidates) {
    const std::size_t count = device.gpu || candidates < 8 * kSmall ? 65536 : 8192;
    return arguments.requests.empty() ? GlyphLikeRecords(count, 2) : RecordsToTune(arguments.requests, count);
  };
  std::vector<TuningLoad> loads;
  if (arguments.library.empty()) {
    for (const std::size_t size : {kSmall, kLarge})
      loads.emplace_back(model, GlyphLikeRecords(size, 1), requests_for(size));
  } else {
    std::vector<Record> library = RecordsToTune(arguments.library, 16 * kLarge);
    std::vector<Record> requests = requests_for(library.size());
    loads.emplace_back(model, std::move(library), std::move(requests));
  }
  return loads;
}

std::string SpellTuning(const Tuning& tuning) {
  std::string text;
  for (const auto& [name, value] : tuning) text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

void PrintTrial(const Trial& trial) {
  const std::string verdict = trial.rejection.empty()
                                  ? fmt::format("{:.2f} of the best time so far", trial.ratio)
                                  : "rejected, " + trial.rejection.substr(0, trial.rejection.find('\n'));
  fmt::print(stderr, "  {}: {}\n", SpellTuning(trial.tuning), verdict);
}

void TuneVariant(const TuneArguments& arguments, const DeviceInfo& device, const Model& model,
                 const std::string& variant) {
  const std::vector<TuningLoad> loads = LoadsToTune(arguments, device, model);
  fmt::print(stderr, "Tuning {} on {}\n", variant, device.name);
  const auto open = [&](const Tuning& tuning) {
    return MakeOpenClBackend({.device = device.name, .variant = variant, .tunings = {{variant, tuning}}});
  };
  const SearchResult result = SearchTunings(model, loads,
                                            {.space = TuningSpaceOf(variant),
                                             .open = open,
                                             .tried = PrintTrial,
                                             .time_limit = std::chrono::seconds(arguments.seconds)});
  SaveWinner(arguments.tuning_file, device, variant, result.winner);
  fmt::print("{}: {}; the defaults take {:.0f}% longer{}\n", variant, SpellTuning(result.winner),
             (result.default_ratio - 1) * 100, result.complete ? "" : " (time ran out: raise --seconds)");
  std::fflush(stdout);
}

}  // namespace

void Tune(const TuneArguments& arguments) {
  const auto models = ModelsToTune(arguments.model);
  const DeviceInfo device = ChooseDevice(arguments.device);
  LoadWinners(arguments.tuning_file, device);  // A damaged file is better refused now than after the search

  std::set<std::string> tuned;
  std::set<std::string> offered;
  for (const auto& model : models) {
    const std::vector<std::string> variants = VariantsFor(device.name, *model);
    offered.insert(variants.begin(), variants.end());
    const auto variant = arguments.variant.empty() ? variants.begin() : std::ranges::find(variants, arguments.variant);
    if (variant != variants.end() && tuned.insert(*variant).second) TuneVariant(arguments, device, *model, *variant);
  }
  if (tuned.empty()) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} has no variant '{}' for this model; it has: {}", device.name,
                                                 arguments.variant, fmt::join(offered, ", ")));
  }
  fmt::print(stderr, "Saved in {}. A daemon reads it when it starts.\n", arguments.tuning_file.string());
}

}  // namespace glyphd
