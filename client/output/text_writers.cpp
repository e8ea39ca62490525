// Results as the text that was read, and as a Tesseract .box file.
#include <algorithm>

#include "client/output/line.h"
#include "client/output/writer.h"

namespace glyphd::ctl {
namespace {

constexpr std::string_view kUnread = "\uFFFD";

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

// Numbers the pages of all the inputs in one sequence. A page may come in several chunks.
class PageCounter {
 public:
  // True if `chunk` is the start of a page.
  bool Enter(const Chunk& chunk) {
    const bool same_file = chunk.source == source_ && (chunk.first > 0 || chunk.page > page_);
    if (same_file && chunk.page == page_) return false;
    if (!same_file) earlier_pages_ += page_ + 1;
    source_ = chunk.source;
    page_ = chunk.page;
    return true;
  }

  [[nodiscard]] int Number() const { return earlier_pages_ + page_; }

 private:
  std::string source_;
  int page_ = -1;
  int earlier_pages_ = 0;
};

class TextWriter final : public Writer {
 public:
  explicit TextWriter(const Destination& to) : to_(to) {}

  void Write(const Answers& answers) override {
    const std::vector<Place>& places = answers.chunk.places;
    std::string text;
    const bool new_page = pages_.Enter(answers.chunk) && !places.empty();
    for (std::size_t glyph = 0; glyph < answers.size(); ++glyph) {
      const Break before = places.empty() ? Break::kLine : places[glyph].before;
      if (started_ && new_page && glyph == 0) {
        text += "\n\n";
      } else if (started_ && before != Break::kNone) {
        text += before == Break::kLine ? '\n' : ' ';
      }
      started_ = true;
      const std::string_view label = to_.entries.Label(answers.At(glyph).id);
      PutReading(text, label.empty() ? kUnread : label);
    }
    to_.out << text;
  }

  void Finish(const Tally& /*tally*/) override {
    if (started_) to_.out << '\n';
  }

 private:
  Destination to_;
  PageCounter pages_;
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
