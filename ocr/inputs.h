// The pages of the inputs, each with its part of the boxes or the transcription.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "glyphd/reader.h"
#include "ocr/base/parallel.h"
#include "ocr/formats/markup.h"
#include "ocr/formats/transcription.h"
#include "ocr/formats/transcription_finder.h"
#include "ocr/image/page_file.h"
#include "ocr/layout/scan.h"
#include "ocr/page/checked_line.h"
#include "ocr/page/labelled_box.h"

namespace glyphd::reader {

// Its first four fields are a Page's.
struct SourcePage {
  std::string source;
  int number = 0;
  int pages_in_file = 1;
  std::string name;
  std::function<GreyPage()> decode;  // Safe from any thread. Throws Error
  std::optional<PageText> text;
  std::optional<std::vector<LabelledBox>> boxes;
  bool untranscribed = false;  // It has no text, though other pages of its file have
  std::string error;           // If not empty: why the file gave no pages
  std::optional<MarkupPage> layout;
  std::optional<CheckedLine> checked;  // Of a line from a proof
};

// Decodes nothing. A file that cannot be opened gives one page, with an error.
std::vector<SourcePage> PagesOf(const Input& input, const Options& options, TranscriptionFinder& finder);

// Decodes and binarises the page, and gives it its layout if it has one. Throws Error.
Scan ScanOf(const SourcePage& source);

// Has the messages of a Page or LearntPage name their page.
void NameMessages(auto& page, const std::string& name) {
  for (Notice& warning : page.warnings) {
    warning.page = page.number;
    warning.page_name = name;
  }
  if (!page.error.empty()) page.error.insert(0, name + ": ");
}

// Runs `work` on several pages at once. `take` gets what it gives, in order, with the share of the inputs that is done.
template <class Value>
void ForEachPage(const std::vector<Input>& inputs, const Options& options,
                 const std::function<Value(const SourcePage&)>& work, const std::function<void(Value, double)>& take) {
  InOrder<std::pair<Value, double>> values(options.threads,
                                           [&](auto done) { take(std::move(done.first), done.second); });
  TranscriptionFinder finder(options.texts);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    std::vector<SourcePage> pages = PagesOf(inputs[input], options, finder);
    for (std::size_t at = 0; at < pages.size(); ++at) {
      const double share = (input + (at + 1.0) / pages.size()) / inputs.size();
      values.Add([&work, page = std::move(pages[at]), share] { return std::pair(work(page), share); });
    }
  }
  values.Finish();
}

}  // namespace glyphd::reader
