#include "client/ctl/plan.h"

#include "client/ctl/flags.h"
#include "ocr/formats/document.h"

namespace glyphd::ctl {
namespace {

CLI::App& AddVerb(CLI::App& app, Plan& to, Verb verb, const char* name, const char* purpose, const char* examples) {
  CLI::App* command = app.add_subcommand(name, purpose)->footer(std::string("Examples:\n") + examples)->fallthrough();
  command->callback([&to, verb] { to.verb = verb; });
  return *command;
}

CLI::App& OnLibrary(CLI::App& command, Plan& to) {
  command.add_option("LIBRARY", to.library, "The library's name")->required()->type_name("");
  return command;
}

void AddConnection(CLI::App& app, Plan& to) {
  client::Options& connection = to.connection;
  if (const char* address = std::getenv("GLYPHD_SERVER"); address != nullptr && *address != 0)
    connection.address = address;
  auto* server = AddText(app, "--server", connection.address, "HOST:PORT|PATH",
                         "The daemon (default $GLYPHD_SERVER, or 127.0.0.1:7878)");
  auto* local = app.add_flag("--local", to.local, "Run a private daemon for this one command")->excludes(server);
  AddText(app, "--data-dir", to.data_dir, "FOLDER", "Where that daemon keeps libraries (default as glyphd)")
      ->needs(local);
  AddText(app, "--password-file", to.password_file, "FILE", "Holds the password (default $GLYPHD_PASSWORD)");
  app.add_flag("--tls", connection.tls, "Connect with TLS, trusting the system's authorities");
  AddText(app, "--tls-ca", connection.tls_ca_file, "FILE", "Connect with TLS, trusting these PEM certificates");
  AddSeconds(app, "--wait", connection.connect_wait, "How long to wait for a daemon that is starting");
  AddSeconds(app, "--timeout", connection.timeout, "How long to wait for any one reply");
  app.add_flag("-q,--quiet", to.quiet, "No progress bar or summary");
}

void AddInput(CLI::App& command, Plan& to) {
  ReadOptions& read = to.read;
  command
      .add_option("FILE", to.files, "Pages, PDFs, folders of pages or glyphs, fonts, .npy records or images, hex codes")
      ->required()
      ->type_name("");
  const std::string group = "Reading";
  const auto set_labels = [&read](const std::string& path) { read.labels = path; };
  command.add_option_function<std::string>("--labels", set_labels, "A label a line (default <stem>.labels)")
      ->type_name("FILE")
      ->group(group);
  command
      .add_option_function<std::string>(
          "--texts", [&read](const std::string& folder) { read.texts = folder; },
          "Where the pages' transcriptions are (default beside them)")
      ->type_name("FOLDER")
      ->group(group);
  command.add_flag("--ignore-labels", to.ignore_labels, "Treat the input as unlabelled")->group(group);
  command
      .add_flag_callback(
          "--ignore-boxes", [&read] { read.use_boxes = false; }, "Cut pages without their .box files")
      ->group(group);
  command
      .add_flag("--plain-cuts", read.plain_cuts, "Cut pages into pieces of ink, not by matching or by a transcription")
      ->group(group);
  command.add_flag("--use-layout", read.use_layout, "Keep the regions and lines of each page's PAGE or ALTO file")
      ->group(group);
  command.add_flag("--glyphs", read.single_glyphs, "Each image is one glyph, not a page")->group(group);
  AddText(command, "--characters", read.characters, "LIST", "To take from fonts: abc, a-z0-9, U+00C0-U+00FF")
      ->group(group);
  AddText(command, "--pages", read.pages, "LIST", "To take from each PDF or TIFF, counting from 1: 1-10,15,20-")
      ->group(group);
  AddNumber(command, "--max-pixels", read.max_pixels, 1, INT64_MAX,
            fmt::format("Refuse larger images (default {})", read.max_pixels))
      ->group(group);
  AddNumber(command, "--threads", read.threads, 1, 1024, "For reading (default one per core)")->group(group);
  AddNumber(command, "--chunk", to.chunk_records, 1, 1'000'000,
            fmt::format("The most records in one command (default {})", to.chunk_records))
      ->group(group);
}

void AddImport(CLI::App& app, Plan& to) {
  CLI::App& command = OnLibrary(
      AddVerb(app, to, Verb::kImport, "import", "Learn from transcribed pages, or add glyphs; creates the library",
              "  glyphctl import book 001.tif 002.tif      # with 001.gt.txt and 002.gt.txt, or .box files\n"
              "  glyphctl import sans DejaVuSans.ttf --characters a-zA-Z0-9\n"
              "  glyphctl import codes library.npy --model hamming.toml"),
      to);
  AddText(command, "--model", to.model_file, "FILE", "The model of a new library, as TOML");
  AddText(command, "--encoder", to.encoder, "NAME", "What made the records of a new library");
  AddText(command, "--tesseract", to.read.tesseract, "LANGUAGE",
          "Learn from its reading of a few of the pages that have no text");
  command.add_flag("--prune", to.prune_entries, "Afterwards do as `prune --entries` does");
  AddNumber(command, "--skip", to.skip, 0, INT64_MAX, "Leave out the first N glyphs, to go on after a failure");
  AddInput(command, to);
}

void AddMatching(CLI::App& command, Plan& to) {
  auto* top = AddNumber(command, "--top", to.top, 1, 256, "The N best matches");
  command.add_flag("--distinct", to.distinct, "With --top: only the best of each label")->needs(top);
  auto* margin =
      AddNumber(command, "--margin", to.margin, 0, kLoosestBound, "Only rivals that score at most N above the best");
  auto* within = command.add_flag("--within", to.within, "Every match below the bound")->excludes(top);
  auto* all = command.add_flag("--all-scores", to.all_scores, "Every candidate's score")->excludes(top, within);
  auto* learn =
      command.add_flag("--learn", to.learn, "Add each glyph that has no match; .html is then a sheet of clusters");
  AddNumber(command, "--bound", to.bound, 0, kLoosestBound,
            fmt::format("Only scores below N match (default each record's own; {} for --learn)", kDefaultLearnBound));
  auto* labelled = command.add_flag("--labelled", to.labelled, "Only entries with a label are candidates");
  const auto set_ids = [&to](const std::string& text) { to.ids = text; };
  auto* ids =
      command.add_option_function<std::string>("--ids", set_ids, "Only these are candidates: 3,7,10-19 or a file")
          ->type_name("IDS");
  auto* fingerprint = AddText(command, "--fingerprint", to.fingerprint, "HEX", "Fail unless the library has this one");
  AddText(command, "--model", to.model_file, "FILE", "With --learn: the model of a new library")->needs(learn);

  const std::string group = "Many machines";
  auto* nats =
      AddText(command, "--nats", to.nats.url, "URL", "Hand the job to the daemons on this NATS server")->group(group);
  AddText(command, "--nats-ca", to.nats.ca_file, "FILE", "Reach NATS with TLS, trusting these PEM certificates")
      ->needs(nats)
      ->group(group);
  AddNumber(command, "--nats-window", to.nats.window, 1, 256,
            fmt::format("Chunks under way at once (default {})", to.nats.window))
      ->needs(nats)
      ->group(group);
  AddSeconds(command, "--nats-wait", to.nats.wait, "How long to go on without NATS or a worker")
      ->needs(nats)
      ->group(group);
  margin->excludes(within, all, learn);
  learn->excludes(top, within, all, labelled, ids, fingerprint, nats);
}

void AddSubmit(CLI::App& app, Plan& to) {
  CLI::App& command =
      OnLibrary(AddVerb(app, to, Verb::kSubmit, "submit", "Read pages, or find the closest entry for each glyph",
                        "  glyphctl submit book 0*.tif --output report.html --output book.txt\n"
                        "  glyphctl submit book requests.npy --output results.npy\n"
                        "  glyphctl submit book page.png --top 3 --distinct --format jsonl\n"
                        "  glyphctl submit new-book 0*.tif --learn --output clusters.html"),
                to);
  command
      .add_option("-o,--output", to.output_paths,
                  "A .csv, .jsonl, .npy, .txt, .box, .html, .hocr, .alto.xml, .page.xml, .pdf or .proof.html file; may "
                  "be repeated")
      ->allow_extra_args(false)
      ->type_name("FILE");
  const std::string formats =
      fmt::format("One of {}, {}", kTableFormatNames, reader::kPageFormatNames) +
      ": for standard output (default csv), another extension, or a folder that gets a file for each page";
  AddText(command, "--format", to.format, "NAME", formats.c_str());
  command.add_flag("--use-transcriptions", to.read.use_transcriptions,
                   "Pages that have a transcription come out with that text");
  AddMatching(command, to);
  AddInput(command, to);
}

void AddEncode(CLI::App& app, Plan& to) {
  CLI::App& command = AddVerb(app, to, Verb::kEncode, "encode", "Write records for other clients; needs no daemon",
                              "  glyphctl encode 001.tif --output page.npy      # and its labels to page.labels\n"
                              "  glyphctl encode --glyphs a.png                 # CSV, with the record in hexadecimal");
  AddText(command, "-o,--output", to.file, "FILE", "A .npy or .csv file (default CSV on standard output)");
  AddInput(command, to);
}

void AddManagement(CLI::App& app, Plan& to) {
  const auto add = [&](Verb verb, const char* name, const char* purpose, const char* examples) -> CLI::App& {
    return OnLibrary(AddVerb(app, to, verb, name, purpose, examples), to);
  };
  AddVerb(app, to, Verb::kList, "list", "List the libraries", "  glyphctl list");

  CLI::App& describe = add(Verb::kDescribe, "describe", "Show a library's size, encoder, fingerprint and model",
                           "  glyphctl describe book\n  glyphctl describe book --model > model.toml");
  const auto only = [&](const char* name, Detail detail, const char* help) {
    return describe.add_flag_callback(name, [&to, detail] { to.detail = detail; }, help);
  };
  auto* model = only("--model", Detail::kModel, "Only the model");
  auto* fingerprint = only("--fingerprint", Detail::kFingerprint, "Only the fingerprint")->excludes(model);
  auto* labels = only("--labels", Detail::kLabels, "Only the ids and labels, as CSV")->excludes(model, fingerprint);
  only("--alphabet", Detail::kAlphabet, "An HTML page that shows the entries of each label")
      ->excludes(model, fingerprint, labels);

  CLI::App& relabel = add(Verb::kRelabel, "relabel", "Change labels",
                          "  glyphctl relabel book book-labels.csv      # as the sheet of clusters saves it\n"
                          "  glyphctl relabel book 17 e 18 fi 19 ''     # the empty label means unlabelled\n"
                          "  glyphctl relabel book -- 20 --             # labels that look like options follow --");
  relabel.add_option("LABELS", to.words, "ID LABEL pairs, or one CSV file with id and label columns")
      ->required()
      ->type_name("");

  add(Verb::kRemove, "remove", "Remove entries", "  glyphctl remove book 17 40-49\n  glyphctl remove book ids.txt")
      .add_option("IDS", to.words, "Ids, ranges, or files of them")
      ->required()
      ->type_name("");
  add(Verb::kPrune, "prune", "Remove the damaged notes of pages", "  glyphctl prune book --entries")
      .add_flag("--entries", to.prune_entries,
                "Also the labelled entries that no imported page gave, such as a font's");
  AddText(add(Verb::kRemodel, "remodel", "Give a library another model", "  glyphctl remodel book model.toml"), "FILE",
          to.file, "", "The model, as TOML")
      ->required();
  add(Verb::kDrop, "drop", "Delete a library", "  glyphctl drop book");
  AddText(add(Verb::kDump, "dump", "Write a whole library to a file",
              "  glyphctl dump book book.dump\n  glyphctl dump book | glyphctl --server replica:7878 restore book "
              "--replace"),
          "FILE,-o,--output", to.file, "PATH", "Default standard output");
  CLI::App& restore = add(Verb::kRestore, "restore", "Make a library from a dump, all or nothing",
                          "  glyphctl restore book book.dump --replace");
  AddText(restore, "FILE", to.file, "", "Default standard input");
  restore.add_flag("--replace", to.replace, "Take the place of a library of that name, in one step");
}

void AddLoad(CLI::App& app, Plan& to) {
  AddVerb(app, to, Verb::kStatus, "status", "Show the essentials of a running daemon", "  glyphctl status");
  CLI::App& command =
      OnLibrary(AddVerb(app, to, Verb::kBench, "bench", "Load a daemon, and measure throughput and latency",
                        "  glyphctl bench book --connections 8 --pipeline 16\n"
                        "  glyphctl bench book requests.npy --rate 50000\n"
                        "  glyphctl bench book --sweep --plot latency.svg"),
                to);
  BenchOptions& bench = to.bench;
  command.add_option("FILE", to.files, "Requests to send (default noisy copies of the entries)")->type_name("");
  AddNumber(command, "--connections", bench.connections, 1, 10'000, "Connections (default 1)");
  AddNumber(command, "--pipeline", bench.pipeline, 1, 1'000'000, "Commands that each keeps in flight (default 1)");
  AddNumber(command, "--records", bench.records, 1, 1'000'000, "Records in each command (default 1)");
  AddNumber(command, "--rate", bench.rate, 1, 1'000'000'000,
            "Requests a second, at Poisson times (default a closed loop)");
  command.add_flag("--sweep", bench.sweep, "Find the highest rate, then offer shares of it");
  AddSeconds(command, "--duration", bench.duration, "Of each step");
  const auto set_plot = [&bench](const std::string& path) { bench.plot = path; };
  command.add_option_function<std::string>("--plot", set_plot, "Draw latency against throughput")
      ->type_name("FILE.svg");
  command.add_flag("--csv", bench.csv, "Print CSV, not a table");
}

}  // namespace

std::optional<Plan> ParseArguments(int argc, char** argv) {
  Plan to;
  CLI::App app("Finds the closest glyph in a library, through a glyphd daemon.", "glyphctl");
  app.formatter(std::make_shared<PlainHelp>());
  app.set_version_flag("--version", "glyphctl " GLYPHD_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  glyphctl import book learn/*.tif      # each with NAME.gt.txt beside it\n"
      "  glyphctl submit book scans/*.tif --output book.txt\n"
      "  glyphctl --local submit book requests.npy --output results.npy\n"
      "  glyphctl submit --help\n\n"
      "Exit status: 0 success, 1 failure, 2 wrong usage.");
  AddConnection(app, to);
  AddImport(app, to);
  AddSubmit(app, to);
  AddEncode(app, to);
  AddManagement(app, to);
  AddLoad(app, to);
  try {
    ParseLiterally(app, std::span(argv, argc).subspan(1));
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty()) throw UsageError("name a command, such as import, submit or list");
  Complete(to);
  return to;
}

}  // namespace glyphd::ctl
