#include "ocr/image/pdf_content.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include <qpdf/BufferInputSource.hh>
#include <qpdf/QPDFTokenizer.hh>

namespace glyphd::reader {
namespace {

constexpr std::size_t kMostContentBytes = 64 << 20;
constexpr std::size_t kMostSavedStates = 10'000;
constexpr std::size_t kCostOfAnObject = 256;  // In bytes: of each stream that is opened, and each image
constexpr std::size_t kDeepestForm = 16;
constexpr std::string_view kOurName = "/glyphd";

void Count(std::size_t& bytes, std::size_t more) {
  bytes += more;
  if (bytes > kMostContentBytes) RefuseInput("the page's content is past the limit of {} MiB", kMostContentBytes >> 20);
}

// Gathers decoded streams. qpdf turns what it throws into a warning, so the caller counts once more.
class ContentBytes final : public Pipeline {
 public:
  explicit ContentBytes(std::size_t& count) : Pipeline("content", nullptr), count_(count) {}

  void write(const unsigned char* more, std::size_t size) override {
    Count(count_, size);
    bytes.append(reinterpret_cast<const char*>(more), size);
  }
  void finish() override {}

  std::string bytes;

 private:
  std::size_t& count_;
};

struct PaintState {
  QPDFMatrix matrix;
  bool no_ink = false;  // Text is neither filled nor stroked
  bool clips = false;   // Such text may yet show, by what is painted through it
  bool clear = false;   // What is filled is wholly transparent
};

// An operator with its operands.
struct Step {
  std::string name;
  std::vector<QPDFTokenizer::Token> operands;
  std::string_view bytes;

  [[nodiscard]] bool Is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, name) > 0;
  }
  [[nodiscard]] std::string Word(std::size_t at) const { return at < operands.size() ? operands[at].getValue() : ""; }
  [[nodiscard]] double Number(std::size_t at) const { return std::strtod(Word(at).c_str(), nullptr); }
  [[nodiscard]] bool ShowsText() const { return Is({"Tj", "TJ", "'", "\""}); }
  [[nodiscard]] bool PaintsAPath() const { return Is({"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "sh"}); }
  [[nodiscard]] bool SetsNoInk() const { return Number(0) == 3 || Number(0) == 7; }  // For `Tr`
};

class Steps {
 public:
  explicit Steps(const std::string& content)
      : content_(content), input_(std::make_shared<BufferInputSource>("content", content)) {
    tokens_.allowEOF();
  }

  std::optional<Step> Next() {
    constexpr std::size_t kMostOperands = 32;
    const auto start = static_cast<std::size_t>(input_->tell());
    for (Step step;;) {
      const QPDFTokenizer::Token token = tokens_.readToken(input_, "content", true);
      if (token.getType() == QPDFTokenizer::tt_eof) return std::nullopt;
      if (token.getType() != QPDFTokenizer::tt_word) {
        if (step.operands.size() < kMostOperands) step.operands.push_back(token);
        continue;
      }
      step.name = token.getValue();
      if (step.name == "ID") {  // A space and an image's data follow
        input_->seek(1, SEEK_CUR);
        tokens_.expectInlineImage(input_);
        tokens_.readToken(input_, "content", true);
      }
      step.bytes = content_.substr(start, input_->tell() - start);
      return step;
    }
  }

  // Looks ahead for anything that is painted while the text that was just shown clips.
  bool PaintsThroughText() {
    const qpdf_offset_t start = input_->tell();
    if (start < looked_to_) return paints_through_;
    paints_through_ = false;
    bool ended = false;
    bool inked = false;
    for (int depth = 0; depth >= 0 && !paints_through_;) {
      const std::optional<Step> step = Next();
      if (!step) break;
      depth += static_cast<int>(step->name == "q") - static_cast<int>(step->name == "Q");
      ended |= step->name == "ET";
      if (step->name == "Tr") inked = !step->SetsNoInk();
      paints_through_ = ended && (step->PaintsAPath() || step->Is({"Do", "ID"}) || (inked && step->ShowsText()));
    }
    looked_to_ = input_->tell();
    input_->seek(start, SEEK_SET);
    return paints_through_;
  }

 private:
  qpdf_offset_t looked_to_ = 0;  // The last answer holds this far, so nothing is looked through twice
  bool paints_through_ = false;
  std::string_view content_;
  std::shared_ptr<InputSource> input_;
  QPDFTokenizer tokens_;
};

// The content of a page or a form, without the text that is to go.
struct KeptContent {
  std::string bytes;
  bool changed = false;
  bool paints = false;
};

// What a step that shows text does besides.
std::string WithoutItsText(const Step& step) {
  if (step.name == "\"") return fmt::format(" {:f} Tw {:f} Tc T* ", step.Number(0), step.Number(1));
  return step.name == "'" ? " T* " : " ";
}

class ContentWalk {
 public:
  // Changes nothing unless given how many images the text to remove comes before.
  ContentWalk(QPDFPageObjectHelper& page, std::optional<std::size_t> removing) : removing_(removing) {
    PdfObject keys = page.getObjectHandle();
    const KeptContent kept = Walk(page.getPageContents(), page.getAttribute("/Resources", false), {});
    if (!kept.changed) return;
    keys.replaceKey("/Contents", keys.getOwningQPDF()->newStream(kept.bytes));
    page.removeUnreferencedResources();
  }

  PageContent found;

 private:
  KeptContent Walk(const std::vector<PdfObject>& streams, const PdfObject& resources, const PaintState& outer) {
    ContentBytes content(bytes_);
    bool whole = true;
    for (PdfObject stream : streams) {
      whole &= stream.pipeStreamData(&content, 0, qpdf_dl_specialized, true);
      content.bytes += '\n';
      Count(bytes_, kCostOfAnObject);
    }
    KeptContent kept;
    bool after_gap = false;    // The next text would start where some that has gone ended
    std::size_t spelling = 0;  // Where the open mark that spells its text out starts in the kept bytes, and its size
    std::size_t spelling_size = 0;
    std::vector<PaintState> states{outer};
    Steps steps(content.bytes);
    while (const std::optional<Step> step = steps.Next()) {
      if (step->Is({"BT", "Tm", "Td", "TD", "T*", "'", "\""})) after_gap = false;
      std::string bytes(step->bytes);
      if (step->name == "EMC") spelling_size = 0;
      if (step->name == "BDC" && bytes.find("/ActualText") != std::string::npos) {
        spelling = kept.bytes.size();
        spelling_size = bytes.size();
      }
      if (!step->ShowsText()) {
        SetState(*step, resources, states);
        Paint(*step, resources, states.back(), kept, bytes);
      } else if (ShowText(states.back(), steps)) {
        if (spelling_size > 0) kept.bytes.replace(spelling, std::exchange(spelling_size, 0), " /Span BMC");
        bytes = WithoutItsText(*step);
        kept.changed = after_gap = true;
      } else if (after_gap && removing_) {
        RefuseInput(
            "hidden text runs on into visible text, which would move without it: "
            "make images of the pages with `pdftoppm -r 300 -png`, and read those");
      } else {
        kept.paints = true;
      }
      kept.bytes += bytes;
    }
    kept.changed &= whole && removing_.has_value();
    found.only_places &= whole;
    return kept;
  }

  // Whether it is to go.
  bool ShowText(const PaintState& state, Steps& steps) {
    if (state.clips ? !steps.PaintsThroughText() : state.no_ink || state.clear) return true;
    found.draws = true;
    found.only_places = false;
    if (!found.first_text) found.first_text = found.images.size();
    return found.images.size() < removing_.value_or(0);
  }

  void SetState(const Step& step, const PdfObject& resources, std::vector<PaintState>& states) {
    if (step.name == "q") {
      if (states.size() > kMostSavedStates)
        RefuseInput("the page is past the limit of {} saved graphics states", kMostSavedStates);
      states.push_back(states.back());
    } else if (step.name == "Q" && states.size() > 1) {
      states.pop_back();
    } else if (step.name == "cm") {
      states.back().matrix.concat(
          {step.Number(0), step.Number(1), step.Number(2), step.Number(3), step.Number(4), step.Number(5)});
    } else if (step.name == "Tr") {
      states.back().no_ink = step.SetsNoInk();
      states.back().clips = step.Number(0) == 7;
    } else if (step.name == "gs") {
      PdfObject alpha = KeyOf(KeyOf(KeyOf(resources, "/ExtGState"), step.Word(0)), "/ca");
      if (alpha.isNumber()) states.back().clear = alpha.getNumericValue() == 0;
    }
    found.only_places &= step.Is({"q",  "Q",  "cm", "Do", "BT", "ET", "Tf", "Tr", "Tz", "Tc", "Tw", "TL",
                                  "TD", "Td", "Tm", "T*", "Ts", "w",  "J",  "j",  "g",  "G",  "rg", "RG"});
  }

  // A form that loses text is replaced by a copy, which `bytes` then draws.
  void Paint(const Step& step, const PdfObject& resources, PaintState state, KeptContent& kept, std::string& bytes) {
    PdfObject object = step.name == "Do" ? KeyOf(KeyOf(resources, "/XObject"), step.Word(0)) : PdfObject::newNull();
    if (object.isFormXObject() && open_forms_.size() < kDeepestForm && open_forms_.insert(object.getObjGen()).second) {
      if (PdfObject matrix = KeyOf(object, "/Matrix"); matrix.isMatrix())
        state.matrix.concat(QPDFMatrix(matrix.getArrayAsMatrix()));
      PdfObject own = KeyOf(object, "/Resources");
      const KeptContent form = Walk({object}, own.isNull() ? resources : own, state);
      open_forms_.erase(object.getObjGen());
      kept.paints |= form.paints;
      found.only_places &= !form.paints;
      if (!form.changed) return;
      kept.changed = true;
      bytes.clear();
      if (!form.paints) return;
      PdfObject copy = object.copyStream();
      copy.replaceStreamData(form.bytes, PdfObject::newNull(), PdfObject::newNull());
      bytes = fmt::format(" {} Do", AddXObject(resources, copy));
    } else if (step.Is({"Do", "ID"})) {
      kept.paints = true;
      found.images.push_back({step.name == "Do" ? object : SizeOfInlineImage(step), state.matrix});
      Count(bytes_, kCostOfAnObject);
    } else if (step.PaintsAPath()) {
      kept.paints = found.draws = true;
    }
  }

  static PdfObject SizeOfInlineImage(const Step& step) {
    PdfObject keys = PdfObject::newDictionary();
    for (std::size_t at = 0; at < step.operands.size(); ++at) {
      const std::string key = step.Word(at) == "/W" ? "/Width" : step.Word(at) == "/H" ? "/Height" : step.Word(at);
      if (key == "/Width" || key == "/Height") keys.replaceKey(key, PdfObject::newReal(step.Number(at + 1)));
    }
    return keys;
  }

  std::optional<std::size_t> removing_;
  std::set<QPDFObjGen> open_forms_;  // One may hold itself
  std::size_t bytes_ = 0;            // Forms count each time that they are drawn
};

}  // namespace

PdfObject::Rectangle ShownBox(QPDFPageObjectHelper& page) {
  const auto box_named = [&](const char* name, const PdfObject::Rectangle& absent) {
    PdfObject box = page.getAttribute(name, false);
    return box.isRectangle() ? box.getArrayAsRectangle() : absent;
  };
  const PdfObject::Rectangle paper = box_named("/MediaBox", {0, 0, 612, 792});
  const PdfObject::Rectangle crop = box_named("/CropBox", paper);
  const PdfObject::Rectangle both{std::max(paper.llx, crop.llx), std::max(paper.lly, crop.lly),
                                  std::min(paper.urx, crop.urx), std::min(paper.ury, crop.ury)};
  return both.llx < both.urx && both.lly < both.ury ? both : paper;
}

int QuarterTurnsOf(QPDFPageObjectHelper& page) {
  PdfObject degrees = page.getAttribute("/Rotate", false);
  return degrees.isInteger() ? static_cast<int>(degrees.getIntValue() / 90 % 4 + 4) % 4 : 0;
}

PageContent SurveyPage(QPDFPageObjectHelper& page) { return ContentWalk(page, std::nullopt).found; }

void RemoveText(QPDFPageObjectHelper& page, std::size_t images) { const ContentWalk removing(page, images); }

std::string AddXObject(PdfObject resources, const PdfObject& object) {
  if (!resources.getKey("/XObject").isDictionary()) resources.replaceKey("/XObject", PdfObject::newDictionary());
  PdfObject named = resources.getKey("/XObject");
  std::string name = fmt::format("{}{}", kOurName, object.getObjectID());
  while (named.hasKey(name)) name += '_';
  named.replaceKey(name, object);
  return name;
}

bool HasOurXObject(const PdfObject& page) {
  PdfObject named = KeyOf(KeyOf(page, "/Resources"), "/XObject");
  return named.isDictionary() &&
         std::ranges::any_of(named.getKeys(), [](const std::string& name) { return name.starts_with(kOurName); });
}

}  // namespace glyphd::reader
