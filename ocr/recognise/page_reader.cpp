#include "ocr/recognise/page_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ocr/layout/glyph.h"
#include "ocr/page/error_count.h"
#include "ocr/recognise/junk.h"
#include "ocr/recognise/line_ends.h"
#include "ocr/recognise/page_search.h"

namespace glyphd::reader {
namespace {

constexpr std::uint16_t kMargin = 250;
constexpr float kPoorConfidence = 0.9F;
constexpr float kHopelessDistance = 18;

std::shared_ptr<const Typeface> FetchTypeface(Library& library) {
  std::vector<PageNote> notes;
  for (const auto& [name, bytes] : library.ReadNotes(kPageNotePrefix)) notes.push_back(ParseNote(name, bytes));
  return std::make_shared<Typeface>(library.Entries(), notes);
}

struct SearchedPage {
  Layout layout;
  PageSearch search;
};

// Layout can only guess which way up a page is. Matching knows.
SearchedPage SearchUpright(const Scan& scan, const Typeface& typeface, const MatchRecords& match) {
  const auto search = [&](Layout layout) {
    PageSearch found = SearchPage(layout, CutLines(layout), typeface, match);
    return SearchedPage{std::move(layout), std::move(found)};
  };
  SearchedPage page = search(LayOut(scan));
  if (page.search.Distance() < kHopelessDistance) return page;
  SearchedPage turned = search(LayOut(scan, (page.layout.frame.quarter_turns + 2) % 4));
  return std::move(!turned.search.paths.empty() && turned.search.Distance() < 0.8F * page.search.Distance() ? turned
                                                                                                            : page);
}

Picture CropOf(const Components& components, const Lattice& lattice, const Candidate& candidate) {
  PageGlyph glyph{candidate.box};
  for (int at = candidate.first; at < candidate.end; ++at) {
    if (at != candidate.omitted) glyph.components.push_back(lattice.slices[at].component);
  }
  return ShrinkToCrop(Paint(components, glyph));
}

Character CharacterOf(const SearchedPage& page, std::size_t line, const Step& step, const Typeface& typeface) {
  const Lattice& lattice = page.search.lattices[line];
  const Box box = page.layout.frame.ToScan(lattice.candidates[step.candidate].box);
  Character character;
  character.box = {box.left, box.top, box.right, box.bottom};
  character.record = lattice.records[step.candidate];
  for (int rank = 0; rank < static_cast<int>(kMatchesEach); ++rank) {
    const Result& result = page.search.matches[line][step.candidate * kMatchesEach + rank];
    const Typeface::Entry* entry = typeface.Find(result.id);
    if (entry == nullptr) break;
    (rank == step.rank ? character : character.rivals.emplace_back()) =
        Match{result.id, typeface.LetterOf(*entry).label, result.score};
  }
  character.confidence = Confidence(step.share, character.score);
  return character;
}

std::vector<Point> BaselineOf(const LayoutLine& line, double text_size, const PageFrame& frame) {
  const int steps = std::max(1, static_cast<int>(line.box.Width() / (15 * text_size)));
  std::vector<Point> points;
  for (int step = 0; step <= steps; ++step) {
    const double x = line.box.left + static_cast<double>(line.box.Width()) * step / steps;
    const PagePoint point = frame.ToScan(PagePoint{x, line.baseline.At(x).value_or(line.box.bottom)});
    points.push_back({std::clamp(static_cast<int>(std::lround(point.x)), 0, frame.scan_width),
                      std::clamp(static_cast<int>(std::lround(point.y)), 0, frame.scan_height)});
  }
  return points;
}

// A little of it counts as specks. More gets a warning, since it could be text of a kind that the library lacks.
void LeaveOutJunk(SearchedPage& searched, Page& page, Chunk& chunk) {
  constexpr std::size_t kMostSpecks = 8;
  std::optional<Box> around;
  for (std::size_t line = 0; line < searched.search.paths.size(); ++line) {
    const Lattice& lattice = searched.search.lattices[line];
    const std::vector<Step> junk = TakeOutJunk(lattice, searched.search.paths[line]);
    chunk.set_aside.specks += junk.size();
    if (junk.size() <= kMostSpecks) continue;
    for (const Step& step : junk) {
      const Box box = searched.layout.frame.ToScan(lattice.candidates[step.candidate].box);
      around = around.value_or(box).Union(box);
    }
  }
  if (!around) return;
  page.warnings.push_back(
      fmt::format("left out ink that is like no text in the library, between ({}, {}) and ({}, {}) from the top left",
                  around->left, around->top, around->right, around->bottom));
}

// Puts each character in both the page and the chunk.
void Transcribe(const SearchedPage& searched, const Typeface& typeface, bool crops, Page& page, Chunk& chunk) {
  const Layout& layout = searched.layout;
  std::size_t number = 0;
  for (const LayoutRegion& laid_out : layout.regions) {
    Region region;
    for (const LayoutLine& laid_out_line : laid_out.lines) {
      const Lattice& lattice = searched.search.lattices[number];
      Line line{.baseline = BaselineOf(laid_out_line, lattice.text_size, layout.frame),
                .text_size = static_cast<float>(lattice.text_size)};
      for (const Step& step : searched.search.paths[number].steps) {
        const Break before = line.words.empty() ? Break::kLine : step.after_space ? Break::kWord : Break::kNone;
        if (before != Break::kNone) line.words.emplace_back();
        const Character& character =
            line.words.back().characters.emplace_back(CharacterOf(searched, number, step, typeface));
        const Box& box = character.box;
        chunk.records.push_back(character.record);
        chunk.places.push_back({{box.left, page.height - box.bottom, box.right, page.height - box.top}, before});
        if (crops) chunk.crops.push_back(CropOf(layout.components, lattice, lattice.candidates[step.candidate]));
      }
      const std::vector<Path>& paths = searched.search.paths;
      const Path& path = paths[number++];
      if (line.words.empty()) continue;
      const auto next = std::find_if(paths.begin() + static_cast<std::ptrdiff_t>(number), paths.end(),
                                     [](const Path& each) { return !each.steps.empty(); });
      if (next != paths.end()) line.end = EndBetween(path.steps, next->steps, typeface);
      region.lines.push_back(std::move(line));
    }
    if (!region.lines.empty()) page.regions.push_back(std::move(region));
  }
  SumUp(page);
}

void CheckAgainst(const PageText& text, Page& page) {
  if (!text.error.empty()) page.warnings.push_back("its errors cannot be counted: " + text.error);
  if (text.error.empty() && !text.shared && !text.own && !text.text.empty())
    page.checked = CountErrors(page.Text(), text.text);
}

// A library that was taught wrong letters is sure of them, which only a transcription can show.
void WarnIfPoor(Page& page) {
  constexpr std::size_t kFewestToJudge = 200;
  if (!page.regions.empty() && page.confidence < kPoorConfidence) {
    page.warnings.push_back(
        fmt::format("reads badly, with perhaps {:.0f}% of its characters wrong: if its type is new to the library, "
                    "transcribe a few lines and import them",
                    100 * (1 - page.confidence)));
  } else if (const ErrorCount count = page.checked.value_or(ErrorCount());
             count.length >= kFewestToJudge && 10 * count.errors > count.length) {
    page.warnings.push_back(fmt::format("reads badly, or its transcription is poor: they differ by {}%",
                                        100 * count.errors / count.length));
  }
}

template <class Parts>
Box BoxAround(const Parts& parts) {
  Box all = parts.front().box;
  for (const auto& part : parts) {
    all = {std::min(all.left, part.box.left), std::min(all.top, part.box.top), std::max(all.right, part.box.right),
           std::max(all.bottom, part.box.bottom)};
  }
  return all;
}

}  // namespace

PageReader::PageReader(Library& library) : library_(library), typeface_(FetchTypeface(library)) {}

bool PageReader::HasLabels() const { return !typeface_->empty(); }

Chunk PageReader::Read(ScannedPage scanned, bool crops) const {
  PageReading reading;
  const auto match = [&](std::span<const Record> records) {
    try {
      return library_.Top(records, kMatchesEach, kMargin);
    } catch (const std::exception&) {
      reading.failure = std::current_exception();
      return std::vector<Result>(records.size() * kMatchesEach);
    }
  };
  SearchedPage searched = SearchUpright(scanned.scan, *typeface_, match);
  const Layout& layout = searched.layout;
  Page& page = reading.page = {.source = scanned.source,
                               .number = scanned.number,
                               .width = layout.frame.scan_width,
                               .height = layout.frame.scan_height,
                               .resolution = scanned.scan.resolution.x,
                               .quarter_turns = layout.frame.quarter_turns,
                               .warnings = TextsOf(layout.warnings)};
  Chunk chunk{.page_width = page.width,
              .page_height = page.height,
              .quarter_turns = page.quarter_turns,
              .encoded = true,
              .set_aside = layout.set_aside};
  LeaveOutJunk(searched, page, chunk);
  Transcribe(searched, *typeface_, crops, page, chunk);
  if (scanned.text) CheckAgainst(*scanned.text, page);
  WarnIfPoor(page);
  for (std::string& warning : page.warnings) {
    chunk.warnings.push_back(scanned.prefix.substr(scanned.source.size() + 2) + warning);  // The Reader names the file
    warning.insert(0, scanned.prefix);
  }
  if (reading.failure) chunk.warnings.clear();
  chunk.made = std::move(reading);
  return chunk;
}

// A logistic curve, fitted to the characters of several books.
float Confidence(float share, unsigned score) {
  const float doubt = std::clamp(1 - share, 0.001F, 0.999F);
  const float odds = 5.5F + 0.6F * std::log((1 - doubt) / doubt) - 0.35F * std::sqrt(static_cast<float>(score));
  return 1 / (1 + std::exp(-odds));
}

std::vector<const Character*> CharactersOf(const Page& page) {
  std::vector<const Character*> characters;
  for (const Region& region : page.regions) {
    for (const Line& line : region.lines) {
      for (const Word& word : line.words) {
        for (const Character& character : word.characters) characters.push_back(&character);
      }
    }
  }
  return characters;
}

void SumUp(Page& page) {
  float page_sum = 0;
  float page_count = 0;
  for (Region& region : page.regions) {
    for (Line& line : region.lines) {
      float sum = 0;
      float count = 0;
      for (Word& word : line.words) {
        word.box = BoxAround(word.characters);
        word.confidence = 1;
        for (const Character& character : word.characters) {
          word.confidence *= character.confidence;
          sum += character.confidence;
          ++count;
        }
      }
      line.box = BoxAround(line.words);
      line.confidence = sum / count;
      page_sum += sum;
      page_count += count;
    }
    region.box = BoxAround(region.lines);
  }
  page.confidence = page_count == 0 ? 0 : page_sum / page_count;
}

void Read(Library& library, const std::vector<Input>& inputs, const std::function<void(Page)>& take,
          const Options& options) {
  const PageReader page_reader(library);
  if (!page_reader.HasLabels())
    throw Error(ErrorKind::kInvalid,
                "the library has no labels to read with: let it learn from transcribed pages first");
  Reader pages = ReadScans(inputs, options.threads,
                           [&](ScannedPage page) { return page_reader.Read(std::move(page), /*crops=*/false); });
  while (std::optional<Chunk> chunk = pages.Next()) {
    auto* reading = std::any_cast<PageReading>(&chunk->made);
    if (reading != nullptr && reading->failure) std::rethrow_exception(reading->failure);
    take(reading != nullptr ? std::move(reading->page)
                            : Page{.source = chunk->source, .number = chunk->page, .error = chunk->error});
    if (options.progress) options.progress(pages.Progress());
  }
}

}  // namespace glyphd::reader
