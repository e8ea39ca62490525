// A page as the text that was read, and as a Tesseract .box file.
#include <utility>

#include "ocr/base/put.h"
#include "ocr/base/quoting.h"
#include "ocr/formats/document.h"
#include "ocr/page/labelled_box.h"
#include "ocr/page/parts.h"

namespace glyphd::reader {
namespace {

class PlainText final : public Document {
 public:
  explicit PlainText(std::ostream& out) : out_(out) {}

  // A control character in a label would break the lines, or drive a terminal.
  void Add(const Page& given) override {
    Page page = given;
    for (Character* character : CharactersOf(page)) character->label = Printable(character->label);
    if (!page.regions.empty()) out_ << std::exchange(between_, "\n") << page.Text();
  }

 private:
  std::ostream& out_;
  std::string_view between_;
};

// Its pages are numbered through all the inputs.
class BoxLines final : public Document {
 public:
  explicit BoxLines(std::ostream& out) : out_(out) {}

  void Add(const Page& page) override {
    if (page.source != source_ || page.number <= last_) earlier_pages_ += last_ + 1;
    source_ = page.source;
    last_ = page.number;
    std::string text;
    for (const Character* character : CharactersOf(page)) {
      const std::string label = character->label == kUnread ? "" : Printable(character->label);
      // A blank would end the label, unless it is all of it.
      for (const char letter : label) letter == ' ' && label != " " ? Put(text, "\u00A0") : Put(text, letter);
      const PageBox box = FromBottom(character->box, page.height);
      Put(text, ' ', box.left, ' ', box.bottom, ' ', box.right, ' ', box.top, ' ', earlier_pages_ + last_, '\n');
    }
    out_ << text;
  }

 private:
  std::ostream& out_;
  std::string source_;
  int last_ = -1;
  int earlier_pages_ = 0;
};

}  // namespace

std::unique_ptr<Document> MakeText(std::ostream& out, const Destination& /*to*/) {
  return std::make_unique<PlainText>(out);
}

std::unique_ptr<Document> MakeBoxes(std::ostream& out, const Destination& /*to*/) {
  return std::make_unique<BoxLines>(out);
}

}  // namespace glyphd::reader
