// Any text is a list of sound boxes or an Error.
#include <cstdint>

#include "glyphd/error.h"
#include "ocr/formats/box_file.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  try {
    glyphd::reader::TextOfLineBoxes({reinterpret_cast<const char*>(data), size});
    for (const glyphd::reader::LabelledBox& each :
         glyphd::reader::ParseBoxFile({reinterpret_cast<const char*>(data), size})) {
      glyphd::Require(each.box.left <= each.box.right && each.box.bottom <= each.box.top, "a box is inside out");
      glyphd::Require(each.page >= 0 && (each.whole_line || each.label.size() <= 255),
                      "a page or a label is out of range");
    }
  } catch (const glyphd::Error& error) {
    glyphd::Require(*error.what() != '\0', "the error names no cause");
  }
  return 0;
}
