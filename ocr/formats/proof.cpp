// Gathers the data of the proofreading page; html/proof.js shows it.
#include <fmt/core.h>
#include <leptonica/allheaders.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "embedded/kProofBody.h"
#include "embedded/kProofScript.h"
#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/document.h"
#include "ocr/formats/html_file.h"
#include "ocr/formats/page_images.h"
#include "ocr/image/picture.h"
#include "ocr/layout/layout.h"
#include "ocr/page/geometry.h"

namespace glyphd::reader {
namespace {

constexpr float kDoubtfulBelow = 0.95F;

// A line of the layout. Its image depends on the scan alone, so every reading of the page gives the same one, by which
// both the browser and the library know a line that has been corrected before.
struct ProofLine {
  const LayoutLine* found;
  Box box;  // With a margin
  std::vector<const Word*> words;
};

// From the upright page to the layout's pixels, which are square.
PagePoint StretchOf(const PageFrame& frame) {
  return frame.quarter_turns % 2 == 0 ? PagePoint{frame.stretch_x, frame.stretch_y}
                                      : PagePoint{frame.stretch_y, frame.stretch_x};
}

ProofLine& LineUnder(std::vector<ProofLine>& lines, PagePoint foot) {
  const auto distance = [&](const ProofLine& line) {
    const Box& box = line.found->box;
    const double x = std::clamp<double>(foot.x, box.left, box.right);
    return std::abs(foot.x - x) + std::abs(foot.y - line.found->baseline.At(x).value_or(box.bottom));
  };
  return *std::ranges::min_element(lines, {}, distance);
}

std::vector<ProofLine> ProofLinesOf(const Layout& layout, const Page& upright) {
  const int margin = static_cast<int>(layout.text_size / 3) + 1;
  std::vector<ProofLine> lines;
  for (const LayoutRegion& region : layout.regions) {
    for (const LayoutLine& line : region.lines) {
      lines.push_back(
          {&line, {line.box.left - margin, line.box.top - margin, line.box.right + margin, line.box.bottom + margin}});
    }
  }
  if (lines.empty()) return lines;
  const PagePoint stretch = StretchOf(layout.frame);
  for (const Region& region : upright.regions) {
    for (const Line& line : region.lines) {
      for (const Word& word : line.words) {
        const double x = (word.box.left + word.box.right) / 2.0;
        LineUnder(lines, {x * stretch.x, BaselineAt(line, x) * stretch.y}).words.push_back(&word);
      }
    }
  }
  // A line of which nothing was read is the one that most needs typing, unless it is only a few specks.
  constexpr std::ptrdiff_t kFewestPieces = 4;
  std::erase_if(lines, [](const ProofLine& line) {
    return line.words.empty() &&
           std::ranges::count(line.found->pieces, Piece::Kind::kInWord, &Piece::kind) < kFewestPieces;
  });
  return lines;
}

// Only the line's own ink: its neighbours' would be learnt as part of it.
Picture PaintLine(const Components& components, const ProofLine& line) {
  Picture picture{line.box.Width(), line.box.Height()};
  picture.pixels.assign(static_cast<std::size_t>(picture.width) * picture.height, 255);
  for (const Piece& piece : line.found->pieces) {
    const Picture part = components.Paint({&piece.component, 1}, piece.box);
    for (int y = 0; y < part.height; ++y) {
      std::uint8_t* row =
          &picture.pixels[(piece.box.top - line.box.top + y) * picture.width + piece.box.left - line.box.left];
      for (int x = 0; x < part.width; ++x) row[x] &= part.pixels[y * part.width + x];
    }
  }
  return picture;
}

// A character, a space, or ink that was not read, which has no label.
struct ProofPart {
  std::string label;
  int left = 0;  // In the layout's pixels
  int right = 0;
  float confidence = 1;
  std::span<const Match> rivals;
};

// The reader leaves out what is like nothing that it knows, and that may be a letter or a stop.
void AddUnreadInk(const Layout& layout, const ProofLine& line, std::vector<ProofPart>& parts) {
  constexpr double kLeastStopSize = 0.3;
  constexpr double kLeastLetterSize = 0.7;
  for (const Piece& piece : line.found->pieces) {
    const Box& box = piece.box;
    const auto covers = [&](const ProofPart& part) {
      return std::min(part.right, box.right) - std::max(part.left, box.left) > box.Width() / 4;
    };
    const double size = std::max(box.Width(), box.Height()) / layout.text_size;
    if (size < kLeastStopSize || std::ranges::any_of(parts, covers)) continue;
    const auto after = std::ranges::find_if(
        parts, [&](const ProofPart& part) { return part.left + part.right > box.left + box.right; });
    parts.insert(after, {"", box.left, box.right, size < kLeastLetterSize ? 0.7F : 0});
  }
}

std::vector<ProofPart> PartsOf(const Layout& layout, const ProofLine& line) {
  const auto across = [stretch = StretchOf(layout.frame).x](int x) {
    return static_cast<int>(std::lround(x * stretch));
  };
  std::vector<ProofPart> parts;
  for (const Word* word : line.words) {
    if (!parts.empty()) {
      const int middle = (parts.back().right + across(word->box.left)) / 2;
      parts.push_back({" ", middle, middle});
    }
    for (const Character& each : word->characters) {
      parts.push_back(
          {Printable(each.label), across(each.box.left), across(each.box.right), each.confidence, each.rivals});
    }
  }
  AddUnreadInk(layout, line, parts);
  return parts;
}

// [id, PNG, width, height, errors expected, parts, left, top, box on the scan]. A part is sure text, or a doubtful
// character as [label, left, right, confidence in per cent, [its rivals' labels]].
void PutProofLine(std::string& json, const Layout& layout, const ProofLine& line) {
  std::string parts;
  std::string sure;
  float errors = 0;
  for (const ProofPart& part : PartsOf(layout, line)) {
    errors += 1 - part.confidence;
    if (part.confidence >= kDoubtfulBelow) {
      sure += part.label;
      continue;
    }
    Put(parts, JsonString(std::exchange(sure, {})), ",[", JsonString(part.label), ',', part.left - line.box.left, ',',
        part.right - line.box.left, ',', static_cast<int>(100 * part.confidence), ',');
    PutList(parts, part.rivals, [&](const Match& rival) { parts += JsonString(rival.label); });
    parts += "],";
  }
  const std::string png = ToPng(PaintLine(layout.components, line), 2);
  const Box place = layout.frame.ToScan(line.found->box);
  json += fmt::format("\n[\"{:x}\",{},{},{},{:.2f},[{}{}],{},{},\"{} {} {} {}\"]", std::hash<std::string>()(png),
                      PackBytes(png), line.box.Width(), line.box.Height(), errors, parts, JsonString(sure),
                      line.box.left, line.box.top, place.left, place.top, place.right, place.bottom);
}

// The upright scan as a PNG if it is bilevel, or else as a JPEG that is no finer than its text needs.
std::string PictureOfPage(const PageFile& file, const Page& page, double text_size) {
  constexpr double kShownTextSize = 20;
  constexpr int kQuality = 70;
  Image image = OwnImage(pixRotateOrth(file.ReadOriginal(page.number).upright.image.get(), page.quarter_turns));
  const bool bilevel = pixGetDepth(image.get()) == 1;
  if (const auto scale = static_cast<float>(kShownTextSize / text_size); scale < 1 && !bilevel)
    image = OwnImage(pixScale(image.get(), scale, scale));
  l_uint8* bytes = nullptr;
  std::size_t size = 0;
  if ((bilevel ? pixWriteMemPng(&bytes, &size, image.get(), 0)
               : pixWriteMemJpeg(&bytes, &size, image.get(), kQuality, 0)) != 0)
    throw Error(ErrorKind::kLimit, "its picture is too large for a proof");
  const std::unique_ptr<l_uint8, decltype(&lept_free)> owner(bytes, lept_free);
  return fmt::format("\"{}\",{}", bilevel ? "png" : "jpeg", PackBytes({reinterpret_cast<const char*>(bytes), size}));
}

// [file, page, text size, lines, digest, width, height, kind of picture, picture, regions]. A region is [type, left,
// top, right, bottom].
std::string ProofOfPage(const PageFile& file, const Page& page) {
  Scan scan = ScanOf(file.Read(page.number));
  if (std::ranges::any_of(page.regions,
                          [](const Region& region) { return !region.id.empty() || !region.outline.empty(); }))
    scan.layout = page.regions;
  const Layout layout = LayOut(scan, page.quarter_turns);
  const Page upright = Upright(page);
  std::string json;
  Put(json, '[', JsonString(page.source), ',', file.size() > 1 ? page.number + 1 : 0, ',',
      std::lround(layout.text_size), ',');
  PutList(json, ProofLinesOf(layout, upright), [&](const ProofLine& line) { PutProofLine(json, layout, line); });
  json +=
      fmt::format(",\"{:x}\",{},{},{},", scan.digest, layout.components.Page().right, layout.components.Page().bottom,
                  PictureOfPage(file, page, layout.frame.HeightOnScan(layout.text_size)));
  const PagePoint stretch = StretchOf(layout.frame);
  PutList(json, upright.regions, [&](const Region& region) {
    json += fmt::format("[{},{:.0f},{:.0f},{:.0f},{:.0f}]", static_cast<int>(region.type), region.box.left * stretch.x,
                        region.box.top * stretch.y, region.box.right * stretch.x, region.box.bottom * stretch.y);
  });
  return json + ']';
}

class Proof final : public Document {
 public:
  Proof(std::ostream& out, const std::string& library)
      : out_(out),
        pages_(ProofOfPage, [this](const std::string& json) { out_ << std::exchange(between_, ",\n") << json; }) {
    BeginHtml(out_, embedded::kProofBody);
    out_ << R"({"library":)" << JsonString(library) << R"(,"pages":[)";
  }

  void Add(const Page& page) override { pages_.Add(page); }

  void Finish() override {
    pages_.Finish();
    out_ << "]}";
    EndHtml(out_, embedded::kProofScript);
  }

 private:
  std::ostream& out_;
  std::string_view between_;
  PageImages<std::string> pages_;
};

}  // namespace

std::unique_ptr<Document> MakeProof(std::ostream& out, const Destination& to) {
  return std::make_unique<Proof>(out, to.library);
}

}  // namespace glyphd::reader
