#include "ocr/train/tesseract.h"

#include <algorithm>

#include "ocr/base/program.h"
#include "ocr/base/refuse.h"
#include "ocr/formats/transcription.h"

namespace glyphd::reader {

std::string ReadWithTesseract(const Scan& scan, const std::string& language) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{8} << 30;
  constexpr int kNotFound = 127;
  // Its own threads only cost time, since pages are read side by side.
  ProgramOutput output = RunProgram({"env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "-l", language},
                                    ToPng(ToPicture(*scan.ink), 2), kMostBytes, "coreutils");
  if (output.status == kNotFound) RefuseInput("Tesseract is not installed: install the package tesseract-ocr");
  if (output.errors.find("Failed loading language") != std::string::npos)
    RefuseInput("Tesseract has no model {}: `tesseract --list-langs` names those that are installed", language);
  if (output.status != 0) RefuseInput("Tesseract failed: {:.200}", output.errors.substr(0, output.errors.find('\n')));
  std::erase(output.bytes, '\f');
  return TextAsPrinted(output.bytes);
}

}  // namespace glyphd::reader
