// Any text is a model or an Error.
#include "engine/model/model.h"

#include <cstdint>

#include "glyphd/error.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT(*-identifier-naming)
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    glyphd::Require(glyphd::Model::Parse(text)->text == text, "the model's text is not as given");
  } catch (const glyphd::Error& error) {
    glyphd::Require(*error.what() != '\0', "the error names no cause");
  }
  return 0;
}
