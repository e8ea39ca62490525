// Results as the text that was read, and as a Tesseract .box file.
#include <algorithm>
#include <array>
#include <utility>

#include "client/tables/numbering.h"
#include "client/tables/reading.h"
#include "client/tables/writer.h"
#include "glyphd/reader.h"
#include "ocr/base/put.h"

namespace glyphd::ctl {
namespace {

// A control character in a label would break the lines, or drive a terminal.
void PutReading(std::string& text, std::string_view label) {
  for (const char letter : label) {
    static_cast<unsigned char>(letter) < ' ' && letter != '\t' ? Put(text, kUnread) : Put(text, letter);
  }
}

// A blank would end the label, unless it is all of it.
void PutBoxLabel(std::string& text, std::string_view label) {
  for (const char& letter : label) {
    PutReading(text, label != " " && (letter == ' ' || letter == '\t') ? "\u00A0" : std::string_view(&letter, 1));
  }
}

class TextWriter final : public Writer {
 public:
  explicit TextWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    const std::vector<Place>& places = answers.chunk.places;
    std::string text;
    if (pages_.Enter(answers.chunk) && !places.empty()) gap_ = kPageGap;
    if (const reader::Page* page = ReadPageOf(answers.chunk)) return WritePage(*page);
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      gap_ = std::max(gap_, static_cast<std::size_t>(places.empty() ? Break::kLine : places[glyph].before));
      const std::string_view label = to_.entries.Label(answers.At(glyph).id);
      if (label == reader::kNotALetter) continue;
      if (started_) text += kGaps[gap_];
      started_ = true;
      gap_ = 0;
      PutReading(text, label.empty() ? kUnread : label);
    }
    to_.out << text;
  }

  void Finish(const Tally& /*tally*/) override {
    if (started_) to_.out << '\n';
  }

 private:
  void WritePage(reader::Page page) {
    for (reader::Region& region : page.regions) {
      for (reader::Line& line : region.lines) {
        for (reader::Word& word : line.words) {
          for (reader::Character& each : word.characters) PutReading(each.label, std::exchange(each.label, {}));
        }
      }
    }
    const std::string text = page.Text();
    if (text.empty()) return;
    if (std::exchange(started_, true)) to_.out << kGaps[kPageGap];
    to_.out << std::string_view(text).substr(0, text.size() - 1);
  }

  // For each Break, and then between pages.
  static constexpr std::array<std::string_view, 4> kGaps{"", " ", "\n", "\n\n"};
  static constexpr std::size_t kPageGap = 3;

  Destination to_;
  PageCounter pages_;
  std::size_t gap_ = 0;  // The widest since the last letter
  bool started_ = false;
};

class BoxWriter final : public Writer {
 public:
  explicit BoxWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    if (answers.chunk.places.size() != answers.size()) {
      throw Error(ErrorKind::kInvalid, answers.chunk.source + " is not a page, so it has no boxes: write CSV instead");
    }
    pages_.Enter(answers.chunk);
    std::string text;
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      PutBoxLabel(text, to_.entries.Label(answers.At(glyph).id));
      text += ' ';
      PutBox(text, answers.chunk.places[glyph].box, ' ');
      Put(text, ' ', pages_.Number(), '\n');
    }
    to_.out << text;
  }

 private:
  Destination to_;
  PageCounter pages_;
};

}  // namespace

std::unique_ptr<Writer> MakeTextWriter(const Destination& to) { return std::make_unique<TextWriter>(to); }

std::unique_ptr<Writer> MakeBoxWriter(const Destination& to) { return std::make_unique<BoxWriter>(to); }

}  // namespace glyphd::ctl
