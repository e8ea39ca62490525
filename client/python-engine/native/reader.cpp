// The reader. Its pages cross as nested tuples, in the order of the fields in _reader.py.
#include "glyphd/reader.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <list>

#include "client/python-engine/native/calls.h"
#include "client/records/record_files.h"
#include "glyphd/client.h"

namespace glyphd::python {
namespace {

// A file, or else pixels and their name; and the text.
using Given =
    std::tuple<std::optional<std::filesystem::path>, std::optional<Pixels>, std::string, std::optional<std::string>>;

std::vector<reader::Input> InputsOf(const std::vector<Given>& given, const reader::Options& options) {
  std::vector<reader::Input> inputs;
  inputs.reserve(given.size());
  for (const auto& [file, pixels, name, text] : given) {
    const auto pages = file && !text ? PagesInFolder(*file, {options}) : std::vector<std::string>();
    for (const std::string& page : pages) inputs.push_back({page});
    if (pages.empty()) inputs.push_back({file.value_or(""), pixels ? ImageOf(*pixels) : GlyphImage(), name, text});
  }
  return inputs;
}

// A Matcher, or else a daemon's address, password, TLS, authorities and timeout, and a library there.
using Daemon = std::tuple<std::string, std::string, bool, std::string, double, std::string>;
using Target = std::variant<const Handle*, Daemon>;
// Threads, pages, plain cuts, whether to use boxes, the progress function, and the folder of texts.
using Settings = std::tuple<unsigned, std::string, bool, bool, nb::handle, std::string, bool, bool, std::string>;

// Gives `call` the library and the options, without the GIL.
void WithLibrary(const Target& target, const Settings& settings, const auto& call) {
  const auto& [threads, pages, plain_cuts, use_boxes, progress, texts, use_layout, use_transcriptions, tesseract] =
      settings;
  const auto tell = [function = progress](double share) {
    CheckInterrupts();
    const nb::gil_scoped_acquire gil;
    function(share);
  };
  const reader::Options options{.threads = threads,
                                .progress = tell,
                                .pages = pages,
                                .use_boxes = use_boxes,
                                .texts = texts,
                                .use_layout = use_layout,
                                .tesseract = tesseract,
                                .use_transcriptions = use_transcriptions,
                                .plain_cuts = plain_cuts};
  if (const auto* handle = std::get_if<const Handle*>(&target)) {
    return (*handle)->With([&](Matcher& matcher) { call(*reader::LibraryOf(matcher), options); });
  }
  const auto& [address, password, tls, ca_file, seconds, library] = std::get<Daemon>(target);
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  const Unlocked unlocked;
  client::Client daemon(
      {.address = address, .password = password, .tls = tls, .tls_ca_file = ca_file, .timeout = timeout});
  call(*reader::LibraryOf(daemon, library), options);
}

nb::list ListOf(const auto& values, const auto& convert) {
  nb::list list;
  for (const auto& value : values) list.append(convert(value));
  return list;
}

nb::tuple BoxFields(const reader::Box& box) { return nb::make_tuple(box.left, box.top, box.right, box.bottom); }
nb::tuple PointFields(const reader::Point& point) { return nb::make_tuple(point.x, point.y); }
nb::tuple RivalFields(const reader::Match& match) { return nb::make_tuple(match.id, match.label, match.score); }

nb::tuple NoticeFields(const reader::Notice& notice) {
  return nb::make_tuple(ToText(notice.Message()), static_cast<int>(notice.kind), notice.page,
                        notice.box ? nb::object(BoxFields(*notice.box)) : nb::none());
}

nb::tuple CharacterFields(const reader::Character& each) {
  return nb::make_tuple(each.label, BoxFields(each.box), each.confidence, each.id, each.score,
                        ListOf(each.rivals, RivalFields));
}

nb::tuple WordFields(const reader::Word& word) {
  return nb::make_tuple(word.Text(), BoxFields(word.box), word.confidence, ListOf(word.characters, CharacterFields));
}

nb::tuple LineFields(const reader::Line& line) {
  return nb::make_tuple(line.Text(), BoxFields(line.box), line.confidence, ListOf(line.baseline, PointFields),
                        line.text_size, ListOf(line.words, WordFields));
}

nb::tuple RegionFields(const reader::Region& region) {
  return nb::make_tuple(BoxFields(region.box), ListOf(region.lines, LineFields), static_cast<int>(region.type));
}

nb::tuple PageFields(const reader::Page& page) {
  std::optional<double> error_rate;
  if (page.checked && page.checked->length > 0) {
    error_rate = static_cast<double>(page.checked->errors) / static_cast<double>(page.checked->length);
  }
  return nb::make_tuple(ToText(page.source), page.number, page.width, page.height, page.quarter_turns, page.confidence,
                        error_rate, ListOf(page.warnings, NoticeFields), ToText(page.error), page.Text(),
                        ListOf(page.regions, RegionFields));
}

nb::tuple LearntFields(const reader::LearntPage& page) {
  return nb::make_tuple(ToText(page.source), page.number, page.characters, page.aligned, page.added, page.removed,
                        ListOf(page.warnings, NoticeFields), ToText(page.error));
}

}  // namespace

void BindReader(nb::module_& module) {
  module.def("read", [](const Target& target, const std::vector<Given>& given, const Settings& settings,
                        const std::vector<std::filesystem::path>& outputs, const std::string& format, nb::handle take) {
    WithLibrary(target, settings, [&](reader::Library& library, const reader::Options& options) {
      const std::vector<reader::Input> inputs = InputsOf(given, options);
      const auto* daemon = std::get_if<Daemon>(&target);
      reader::WriteOptions writing{
          format, daemon != nullptr ? std::get<5>(*daemon) : "library", {}, options.use_boxes, options.texts};
      for (const reader::Input& input : inputs) writing.inputs.push_back(input.file);
      std::list<reader::Writer> writers;
      for (const std::filesystem::path& output : outputs) writers.emplace_back(output, writing);
      bool any = false;
      const auto hand_over = [&](const reader::Page& page) {
        any = any || page.error.empty();
        for (reader::Writer& writer : writers) writer.Add(page);
        const nb::gil_scoped_acquire gil;
        take(PageFields(page));
      };
      reader::Read(library, inputs, hand_over, options);
      if (any) std::ranges::for_each(writers, &reader::Writer::Finish);
    });
  });
  module.def("learn", [](const Target& target, const std::vector<Given>& given, const Settings& settings) {
    std::vector<reader::LearntPage> pages;
    WithLibrary(target, settings, [&](reader::Library& library, const reader::Options& options) {
      pages = reader::Learn(library, InputsOf(given, options), options);
    });
    return ListOf(pages, LearntFields);
  });
}

}  // namespace glyphd::python
