#include "ocr/image/pdf_content.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <vector>

namespace glyphd::reader {
namespace {

using PdfBox = QPDFObjectHandle::Rectangle;

constexpr double kPointsAnInch = 72;

double AreaOf(const PdfBox& box) { return std::max(box.urx - box.llx, 0.0) * std::max(box.ury - box.lly, 0.0); }

PdfBox Intersection(const PdfBox& one, const PdfBox& other) {
  return {std::max(one.llx, other.llx), std::max(one.lly, other.lly), std::min(one.urx, other.urx),
          std::min(one.ury, other.ury)};
}

QPDFObjectHandle KeyOf(QPDFObjectHandle dictionary, const std::string& key) {
  return dictionary.isDictionary() ? dictionary.getKey(key) : QPDFObjectHandle::newNull();
}

int IntegerOf(QPDFObjectHandle value) { return value.isInteger() ? value.getIntValueAsInt() : 0; }

// Of an image placed by `matrix` on a page that is shown turned clockwise. Nothing if it is slanted.
std::optional<int> OrientationOf(const QPDFMatrix& matrix, int degrees) {
  // Where its rows and its columns run, with y downwards.
  std::array across{matrix.a, -matrix.b};
  std::array down{-matrix.c, matrix.d};
  for (int turn = 0; turn < (degrees / 90 % 4 + 4) % 4; ++turn) {
    across = {-across[1], across[0]};
    down = {-down[1], down[0]};
  }
  const auto along = [](const std::array<double, 2>& way, int axis) {
    return std::abs(way[1 - axis]) < 0.01 * std::abs(way[axis]);
  };
  if (along(across, 0) && along(down, 1)) return down[1] > 0 ? (across[0] > 0 ? 1 : 2) : (across[0] > 0 ? 4 : 3);
  if (along(across, 1) && along(down, 0)) return across[1] > 0 ? (down[0] > 0 ? 5 : 6) : (down[0] > 0 ? 8 : 7);
  return std::nullopt;
}

struct PaintState {
  QPDFMatrix matrix;
  bool text_shows = true;
};

// What has been painted so far.
struct Canvas {
  PdfBox box;
  int degrees = 0;
  PageContent content;
  bool blank = true;
  int forms_left = 1000;  // Forms may hold themselves, or each other many times over

  void PaintOther() {
    blank = false;
    content.scan.reset();
  }

  void PaintImage(QPDFObjectHandle image, const QPDFMatrix& matrix) {
    const QPDFObjectHandle keys = image.getDict();
    const PdfBox place = matrix.transformRectangle({0, 0, 1, 1});
    const double shown = AreaOf(Intersection(place, box));
    if (!(shown > 0)) return;
    PlacedImage placed{image, IntegerOf(KeyOf(keys, "/Width")), IntegerOf(KeyOf(keys, "/Height"))};
    placed.resolution = {kPointsAnInch * placed.width / std::hypot(matrix.a, matrix.b),
                         kPointsAnInch * placed.height / std::hypot(matrix.c, matrix.d)};
    if (shown > 0.5 * AreaOf(box)) {
      content.scan_resolution = std::max({content.scan_resolution, placed.resolution.x, placed.resolution.y});
    }
    const bool masked = !KeyOf(keys, "/SMask").isNull() || !KeyOf(keys, "/Mask").isNull();
    const bool hides_all = shown > 0.98 * AreaOf(box) && KeyOf(keys, "/ImageMask").unparseResolved() != "true";
    const bool alone = blank || hides_all;
    PaintOther();
    const std::optional<int> orientation = OrientationOf(matrix, degrees);
    if (alone && !masked && orientation && shown > 0.98 * AreaOf(place)) {
      placed.orientation = *orientation;
      content.scan = placed;
    }
  }
};

class Painter : public QPDFObjectHandle::ParserCallbacks {
 public:
  Painter(Canvas& canvas, const QPDFObjectHandle& resources, const PaintState& state, int depth)
      : canvas_(canvas), resources_(resources), states_{state}, depth_(depth) {}

  void handleObject(QPDFObjectHandle object) override {  // NOLINT(readability-identifier-naming)
    constexpr std::size_t kMostOperands = 6;
    if (object.isOperator()) {
      Perform(object.getOperatorValue());
      operands_.clear();
    } else if (operands_.size() < kMostOperands) {
      operands_.push_back(object);
    }
  }

  void handleEOF() override {}  // NOLINT(readability-identifier-naming)

 private:
  void Perform(std::string_view name) {
    const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, name) > 0; };
    if (name == "q") {
      states_.push_back(states_.back());
    } else if (name == "Q" && states_.size() > 1) {
      states_.pop_back();
    } else if (name == "cm") {
      Transform(states_.back(), QPDFObjectHandle::newArray(operands_));
    } else if (name == "Tr" && !operands_.empty()) {
      states_.back().text_shows = IntegerOf(operands_[0]) % 4 != 3;
    } else if (name == "Do" && !operands_.empty() && operands_[0].isName()) {
      PaintObject(KeyOf(KeyOf(resources_, "/XObject"), operands_[0].getName()));
    } else if (is({"Tj", "TJ", "'", "\""}) ? states_.back().text_shows
                                           : is({"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "sh", "EI"})) {
      canvas_.PaintOther();
    }
  }

  static void Transform(PaintState& state, QPDFObjectHandle matrix) {
    if (matrix.isMatrix()) state.matrix.concat(QPDFMatrix(matrix.getArrayAsMatrix()));
  }

  void PaintObject(QPDFObjectHandle object) {
    constexpr int kDeepestForm = 8;
    if (object.isImage(/*exclude_imagemask=*/false)) {
      canvas_.PaintImage(object, states_.back().matrix);
    } else if (object.isFormXObject() && depth_ < kDeepestForm && --canvas_.forms_left > 0) {
      PaintState state = states_.back();
      Transform(state, KeyOf(object.getDict(), "/Matrix"));
      QPDFObjectHandle own = KeyOf(object.getDict(), "/Resources");
      Painter painter(canvas_, own.isNull() ? resources_ : own, state, depth_ + 1);
      object.parseAsContents(&painter);
    } else {
      canvas_.PaintOther();
    }
  }

  Canvas& canvas_;
  QPDFObjectHandle resources_;
  std::vector<PaintState> states_;
  int depth_;
  std::vector<QPDFObjectHandle> operands_;
};

}  // namespace

PageContent SurveyPage(QPDFPageObjectHelper& page) {
  const auto box_named = [&](const char* name, const PdfBox& absent) {
    QPDFObjectHandle box = page.getAttribute(name, false);
    return box.isRectangle() ? box.getArrayAsRectangle() : absent;
  };
  const PdfBox paper = box_named("/MediaBox", {0, 0, 612, 792});
  Canvas canvas{Intersection(paper, box_named("/CropBox", paper)), IntegerOf(page.getAttribute("/Rotate", false))};
  canvas.content.width = (canvas.box.urx - canvas.box.llx) / kPointsAnInch;
  canvas.content.height = (canvas.box.ury - canvas.box.lly) / kPointsAnInch;
  Painter painter(canvas, page.getAttribute("/Resources", false), {}, 0);
  page.parseContents(&painter);
  return canvas.content;
}

}  // namespace glyphd::reader
