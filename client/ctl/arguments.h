// glyphctl's command line, as values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/ctl/manage.h"
#include "client/ctl/submit.h"
#include "client/jobs/queue.h"
#include "client/load/bench.h"
#include "glyphd/client.h"

namespace glyphd::ctl {

enum class Verb {
  kImport,
  kSubmit,
  kEncode,
  kList,
  kDescribe,
  kRelabel,
  kRemove,
  kRemodel,
  kDrop,
  kDump,
  kRestore,
  kStatus,
  kBench
};

struct Arguments {
  Verb verb = Verb::kList;
  client::Options connection;  // Without its password
  std::string password_file;
  bool local = false;
  std::string data_dir;
  bool quiet = false;

  // Each verb uses some of these.
  std::string library;
  InputOptions input;
  NewLibrary new_library;
  SubmitOptions submit;
  client::JobOptions nats;
  BenchOptions bench;
  std::string file = "-";
  std::vector<std::string> words;
  Detail detail = Detail::kOverview;
  bool replace = false;
  std::uint64_t skip = 0;
};

// Nothing once it has printed the help or the version. Throws UsageError.
std::optional<Arguments> ParseArguments(int argc, char** argv);

}  // namespace glyphd::ctl
