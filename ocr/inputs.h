// The pages of an input, each with its part of the transcription, as tasks for a Reader.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/records/source.h"
#include "glyphd/reader.h"
#include "ocr/layout/scan.h"

namespace glyphd::reader {

struct PageText {
  std::string file;  // For messages
  std::string text;
  int first_line = 1;   // Of the file
  std::string error;    // If not empty: why the file gave no text
  bool shared = false;  // It is the text of all the input's pages, with no form feed between them
  std::string misread;  // Of a line that was proofread: its text before that
  bool own = false;     // It is a reading of ours that nobody has edited
};

struct ScannedPage {
  Scan scan;
  std::string source;
  int number = 0;
  std::string prefix;  // Of messages about it: names the file, and the page if there are several
  std::optional<PageText> text;
};

// Runs on the Reader's threads. What it gives becomes the page's chunk.
using PageWork = std::function<Chunk(ScannedPage)>;

// Whether an image or PDF has one, for the whole or for any page. Throws Error.
bool HasTranscription(const std::filesystem::path& file, const ReadOptions& options);

// `input`'s pixels outlive the Reader. Throws Error.
std::unique_ptr<Source> OpenScans(const Input& input, const ReadOptions& options, PageWork work);

// Gives a chunk for each page of `inputs`, or one with an error for an input that cannot be opened.
Reader ReadScans(const std::vector<Input>& inputs, unsigned threads, const PageWork& work);

}  // namespace glyphd::reader
