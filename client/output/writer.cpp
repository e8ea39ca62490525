#include "client/output/writer.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace glyphd::ctl {

std::optional<Format> FormatNamed(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Format>, 8> kNames{{{"csv", Format::kCsv},
                                                                       {"jsonl", Format::kJsonLines},
                                                                       {"ndjson", Format::kJsonLines},
                                                                       {"npy", Format::kNpy},
                                                                       {"txt", Format::kText},
                                                                       {"box", Format::kBox},
                                                                       {"html", Format::kHtml},
                                                                       {"htm", Format::kHtml}}};
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const auto& [known, format] : kNames) {
    if (std::ranges::equal(name, known, {}, lower)) return format;
  }
  return std::nullopt;
}

std::unique_ptr<Writer> MakeWriter(Format format, const Destination& to) {
  switch (format) {
    case Format::kJsonLines:
      return MakeJsonLinesWriter(to);
    case Format::kNpy:
      return MakeArrayWriter(to);
    case Format::kText:
      return MakeTextWriter(to);
    case Format::kBox:
      return MakeBoxWriter(to);
    case Format::kHtml:
      return to.job.mode == Mode::kLearn ? MakeSheetWriter(to) : MakeReportWriter(to);
    case Format::kCsv:
      break;
  }
  return MakeCsvWriter(to);
}

}  // namespace glyphd::ctl
