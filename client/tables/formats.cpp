#include "client/tables/formats.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "ocr/base/text.h"

namespace glyphd::ctl {
namespace {

std::unique_ptr<Writer> MakeReportOrSheet(const Destination& to) {
  return to.job.mode == Mode::kLearn ? MakeSheetWriter(to) : MakeReportWriter(to);
}

constexpr unsigned kNeedsReading = kNeedsLabels | kNeedsRival;

constexpr std::array kFormats{
    Format{"csv", "", ".csv", "", kNeedsReading, MakeCsvWriter},
    Format{"jsonl", "ndjson", ".jsonl", "", kNeedsReading, MakeJsonLinesWriter},
    Format{"npy", "", ".npy", "", kNeedsFile, MakeArrayWriter},
    Format{"txt", "", ".txt", "", kNeedsLabels, MakeTextWriter},
    Format{"box", "", ".box", "", kNeedsLabels, MakeBoxWriter},
    Format{"html", "htm", ".html", "", kNeedsReading | kNeedsCrops | kNeedsBestMatch, MakeReportOrSheet},
    Format{"hocr", "", ".hocr", ".html", kNeedsReading, nullptr, MakeHocr},
    Format{"alto", "", ".xml", ".xml", kNeedsReading, nullptr, MakeAlto},
    Format{"page", "", ".xml", ".xml", kNeedsReading, nullptr, MakePageXml},
    Format{"pdf", "", ".pdf", "", kNeedsLabels, nullptr, MakePdf},
    Format{"proof", "", ".proof.html", ".html", kNeedsReading, nullptr, MakeProof},
};

const Format* FormatOfExtension(std::string_view extension) {
  return extension.empty() ? nullptr : FormatNamed(extension.substr(1));
}

}  // namespace

std::string FormatNames() {
  std::string names;
  for (const Format& format : kFormats) {
    names.append(names.empty() ? "" : &format == &kFormats.back() ? " and " : ", ").append(format.name);
  }
  return names;
}

const Format* FormatNamed(std::string_view name) {
  const auto is = [&](std::string_view known) {
    return std::ranges::equal(name, known, {}, [](unsigned char letter) { return std::tolower(letter); });
  };
  const auto* found =
      std::ranges::find_if(kFormats, [&](const Format& each) { return is(each.name) || is(each.other_name); });
  return name.empty() || found == kFormats.end() ? nullptr : found;
}

const Format* FormatOfFile(const std::filesystem::path& file, const Format* wanted) {
  const std::string extension = LowerExtension(file);
  for (const Format* format : {FormatOfExtension(LowerExtension(file.stem())), wanted}) {
    if (format != nullptr && !extension.empty() && format->shared_extension == extension) return format;
  }
  const Format* named = FormatOfExtension(extension);
  return named != nullptr ? named : wanted;
}

}  // namespace glyphd::ctl
