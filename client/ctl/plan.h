// What glyphctl is to do: its command line as values, checked against each other and against the files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/jobs/queue.h"
#include "client/load/bench.h"
#include "client/records/record_files.h"
#include "client/tables/writer.h"

namespace glyphd::ctl {

enum class Verb {
  kImport,
  kSubmit,
  kEncode,
  kList,
  kDescribe,
  kRelabel,
  kRemove,
  kPrune,
  kRemodel,
  kDrop,
  kDump,
  kRestore,
  kStatus,
  kBench
};

enum class Detail { kOverview, kModel, kFingerprint, kLabels, kAlphabet };

// For `--learn`: it suits our encoder under the default model.
inline constexpr std::uint16_t kDefaultLearnBound = 250;

struct InputFile {
  std::filesystem::path path;
  std::optional<InputKind> kind;
  std::string error;     // Why it has no kind
  bool teaches = false;  // Its pages are to be learnt from, and not only cut
};

struct Output {
  std::string path;
  const TableFormat* table = nullptr;
  std::string page_format;  // If it is no table
};

struct Plan {
  Verb verb = Verb::kList;
  client::Options connection;  // Without its password
  std::string password_file;
  bool local = false;
  std::string data_dir;
  bool quiet = false;
  std::string library;

  std::vector<std::string> files;
  ReadOptions read;
  bool ignore_labels = false;
  std::size_t chunk_records = 16384;  // The most in a command
  std::uint64_t skip = 0;             // Glyphs at the start of the input that an earlier import has added
  std::string model_file;             // Of a new library; empty for the default model
  std::string encoder;                // Empty: ours if our encoder makes the first records, or else none

  // submit, with at most one of the first four.
  unsigned top = 0;
  bool within = false;
  bool all_scores = false;
  bool learn = false;
  bool distinct = false;
  bool labelled = false;
  std::optional<std::uint16_t> bound;
  std::optional<std::uint16_t> margin;
  std::optional<std::string> ids;  // As ParseIdsArgument takes them
  std::string fingerprint;         // Empty: the library's when the job begins
  std::vector<std::string> output_paths;
  std::string format;  // For outputs whose extension names none
  client::JobOptions nats;

  BenchOptions bench;
  std::string file = "-";
  std::vector<std::string> words;
  Detail detail = Detail::kOverview;
  bool replace = false;
  bool prune_entries = false;

  // Complete fills in these.
  std::vector<InputFile> inputs;
  std::vector<Output> outputs;
  Mode mode = Mode::kBest;

  [[nodiscard]] bool Needs(Need need) const;
};

// Both throw UsageError. The first gives nothing once it has printed the help or the version.
std::optional<Plan> ParseArguments(int argc, char** argv);
// Looks at the files, and refuses the flags that cannot apply.
void Complete(Plan& plan);

}  // namespace glyphd::ctl
