#include "client/ctl/plan.h"

#include <algorithm>
#include <utility>

#include "ocr/base/files.h"
#include "ocr/base/refuse.h"
#include "ocr/base/text.h"
#include "ocr/formats/document.h"
#include "ocr/formats/input_guard.h"
#include "ocr/image/page_ranges.h"

namespace glyphd::ctl {
namespace {

void RefuseIf(bool wrong, const std::string& message) {
  if (wrong) throw UsageError(message);
}

// A file that cannot be read might have been of any kind.
bool MayHave(const Plan& plan, InputKind kind) {
  return std::ranges::any_of(plan.inputs, [&](const InputFile& input) { return input.kind.value_or(kind) == kind; });
}

void PlanInputs(Plan& plan) {
  const ReadOptions& read = plan.read;
  try {
    ParseCharacters(read.characters);
    reader::ParsePageRanges(read.pages);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  RefuseIf(!read.labels.empty() && plan.files.size() != 1,
           "--labels goes with one input; for several, put NAME.labels beside each NAME.npy");
  for (const std::string& path : std::exchange(plan.files, {})) {
    const std::vector<std::string> pages = read.single_glyphs ? std::vector<std::string>() : PagesInFolder(path, read);
    plan.files.insert(plan.files.end(), pages.begin(), pages.end());
    if (pages.empty()) plan.files.push_back(path);
  }
  for (const std::string& path : plan.files) {
    InputFile& input = plan.inputs.emplace_back(InputFile{path});
    try {
      input.kind = KindOfInput(path, read);
    } catch (const Error& error) {
      input.error = error.what();
    }
    input.teaches = plan.verb == Verb::kImport && input.kind == InputKind::kPages && !plan.ignore_labels &&
                    (!read.plain_cuts || (read.use_boxes && FindBeside(path, ".box")));
  }
  RefuseIf((read.plain_cuts || !read.use_boxes || !read.texts.empty()) && !MayHave(plan, InputKind::kPages),
           "--texts, --plain-cuts and --ignore-boxes are for pages, and no input is one");
  RefuseIf((read.use_layout || read.use_transcriptions || !read.tesseract.empty()) && !MayHave(plan, InputKind::kPages),
           "--use-layout, --use-transcriptions and --tesseract are for pages, and no input is one");
  RefuseIf(!read.tesseract.empty() && (plan.ignore_labels || read.plain_cuts),
           "--tesseract excludes --ignore-labels and --plain-cuts");
  RefuseIf(read.use_transcriptions && (plan.learn || plan.top > 0 || plan.within || plan.all_scores),
           "--use-transcriptions excludes --learn, --top, --within and --all-scores");
  RefuseIf(read.single_glyphs && !MayHave(plan, InputKind::kGlyphImages),
           "--glyphs is for image files, and no input is one");
  RefuseIf(!read.characters.empty() && !MayHave(plan, InputKind::kFont),
           "--characters is for fonts, and no input is one");
  RefuseIf(plan.prune_entries &&
               !std::ranges::all_of(plan.inputs, [](const InputFile& each) { return each.teaches || !each.kind; }),
           "--prune is for labelled pages: it would remove the entries of the other inputs");
  RefuseIf(plan.skip > 0 && std::ranges::all_of(plan.inputs, &InputFile::teaches),
           "--skip is not for labelled pages: importing one again replaces what it gave");
}

// The file's name decides, or else --format; a stream is CSV.
Output OutputTo(const std::string& path, const Plan& plan) {
  const std::string names = fmt::format("{}, {}", kTableFormatNames, reader::kPageFormatNames);
  const reader::PageFormat* pages = reader::PageFormatNamed(plan.format);
  const TableFormat* table = TableFormatNamed(plan.format);
  RefuseIf(!plan.format.empty() && pages == nullptr && table == nullptr,
           "no format " + plan.format + ": there are " + names);
  const std::string extension = LowerExtension(path).erase(0, 1);
  if (NamesAFolder(path)) {
    RefuseIf(pages == nullptr,
             fmt::format("a folder gets a file for each page: give --format, one of {}", reader::kPageFormatNames));
  } else if (const auto* named = reader::PageFormatOfFile(path, pages);
             named != nullptr || TableFormatNamed(extension) != nullptr) {
    pages = named;
    table = TableFormatNamed(extension);
  } else if (plan.format.empty()) {
    RefuseIf(extension == "xml", path + " could be either kind of XML: give --format alto or --format page");
    RefuseIf(!extension.empty(), path + " names no format: there are " + names + "; or give --format");
    table = TableFormatNamed("csv");
  }
  if (pages == nullptr) return {path, table};
  const auto flat = std::ranges::find_if(
      plan.inputs, [](const InputFile& each) { return each.kind && each.kind != InputKind::kPages; });
  if (flat == plan.inputs.end()) return {path, nullptr, std::string(pages->name)};
  if (pages->name == "txt" && !NamesAFolder(path) &&
      std::ranges::count(plan.inputs, InputKind::kPages, &InputFile::kind) == 0)
    return {path, &kLabelLines};
  RefuseInput("{} is not a page, so it has no lines, words or boxes: write CSV instead", flat->path.string());
}

void PlanOutputs(Plan& plan) {
  std::vector<std::filesystem::path> kept(plan.files.begin(), plan.files.end());
  kept.push_back(plan.read.labels);
  const reader::InputGuard guard(kept, plan.read.use_boxes, plan.read.texts);
  if (plan.output_paths.empty()) plan.output_paths.push_back(plan.file);
  for (const std::string& path : plan.output_paths) {
    const Output& output = plan.outputs.emplace_back(OutputTo(path, plan));
    guard.Check(path);
    const std::string_view table = output.table == nullptr ? "" : output.table->name;
    RefuseIf(plan.verb == Verb::kEncode && table != "npy" && table != "csv", "encode writes .npy or .csv");
    RefuseIf(table == "npy" && path == kStandardStream,
             "an .npy file cannot go to standard output: give --output FILE.npy");
  }
  const auto wanted = [&](const Output& each) {
    const std::string name = LowerAscii(plan.format);
    return each.table == nullptr ? name == each.page_format
                                 : name == each.table->name || name == each.table->other_name;
  };
  RefuseIf(!plan.format.empty() && std::ranges::none_of(plan.outputs, wanted),
           "--format " + plan.format + " applies to no output: the name of each gives another format");
  plan.mode = plan.top > 0      ? Mode::kTop
              : plan.within     ? Mode::kWithin
              : plan.all_scores ? Mode::kScores
              : plan.learn      ? Mode::kLearn
                                : Mode::kBest;
  const bool lists = plan.top > 0 || plan.within || plan.all_scores;
  RefuseIf(lists && plan.Needs(kNeedsBestMatch),
           "the HTML report shows the best match and its rival: leave out --top, --within and --all-scores");
  RefuseIf(lists && plan.top != 1 && std::ranges::none_of(plan.outputs, &Output::table),
           "--top, --within and --all-scores give lists of matches, which only csv, jsonl and npy can hold");
  plan.read.crops = plan.Needs(kNeedsCrops);
}

}  // namespace

bool Plan::Needs(Need need) const {
  return std::ranges::any_of(outputs,
                             [&](const Output& each) { return each.table && (each.table->needs & need) != 0; });
}

void Complete(Plan& plan) {
  RefuseIf(plan.local && !plan.nats.url.empty(), "--local excludes --nats");
  plan.connection.tls = plan.connection.tls || !plan.connection.tls_ca_file.empty();
  plan.read.needs_labels = false;
  if (!plan.nats.url.empty()) plan.chunk_records = std::min(plan.chunk_records, client::kMaxChunkRecords);
  if (!plan.files.empty()) PlanInputs(plan);
  if (plan.verb == Verb::kSubmit || plan.verb == Verb::kEncode) PlanOutputs(plan);
}

}  // namespace glyphd::ctl
