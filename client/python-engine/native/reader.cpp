// The reader. Its pages cross as nested tuples, in the order of the fields in _reader.py.
#include "glyphd/reader.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "client/python-engine/native/calls.h"

namespace glyphd::python {
namespace {

// A file, or else pixels and their name; and the text.
using Given =
    std::tuple<std::optional<std::filesystem::path>, std::optional<Pixels>, std::string, std::optional<std::string>>;

std::vector<reader::Input> InputsOf(const std::vector<Given>& given) {
  std::vector<reader::Input> inputs;
  inputs.reserve(given.size());
  for (const auto& [file, pixels, name, text] : given) {
    inputs.push_back({file.value_or(""), pixels ? ImageOf(*pixels) : GlyphImage(), name, text});
  }
  return inputs;
}

reader::Options OptionsOf(unsigned threads, nb::handle progress) {
  return {.threads = threads, .progress = [progress](double share) {
            CheckInterrupts();
            const nb::gil_scoped_acquire gil;
            progress(share);
          }};
}

nb::list ListOf(const auto& values, const auto& convert) {
  nb::list list;
  for (const auto& value : values) list.append(convert(value));
  return list;
}

nb::tuple BoxFields(const reader::Box& box) { return nb::make_tuple(box.left, box.top, box.right, box.bottom); }
nb::tuple PointFields(const reader::Point& point) { return nb::make_tuple(point.x, point.y); }
nb::tuple RivalFields(const reader::Match& match) { return nb::make_tuple(match.id, match.label, match.score); }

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
  return nb::make_tuple(BoxFields(region.box), ListOf(region.lines, LineFields));
}

nb::tuple PageFields(const reader::Page& page) {
  std::optional<double> error_rate;
  if (page.checked && page.checked->length > 0) {
    error_rate = static_cast<double>(page.checked->errors) / static_cast<double>(page.checked->length);
  }
  return nb::make_tuple(ToText(page.source), page.number, page.width, page.height, page.quarter_turns, page.confidence,
                        error_rate, ListOf(page.warnings, ToText), ToText(page.error), page.Text(),
                        ListOf(page.regions, RegionFields));
}

nb::tuple LearntFields(const reader::LearntPage& page) {
  return nb::make_tuple(ToText(page.source), page.number, page.characters, page.aligned, page.added, page.removed,
                        ListOf(page.warnings, ToText), ToText(page.error));
}

}  // namespace

void BindReader(nb::module_& module) {
  module.def("read", [](const Handle& handle, const std::vector<Given>& given, unsigned threads, nb::handle progress,
                        nb::handle take) {
    const auto hand_over = [&](const reader::Page& page) {
      const nb::gil_scoped_acquire gil;
      take(PageFields(page));
    };
    handle.With([&](Matcher& matcher) {
      reader::Read(*reader::LibraryOf(matcher), InputsOf(given), hand_over, OptionsOf(threads, progress));
    });
  });
  module.def("learn", [](const Handle& handle, const std::vector<Given>& given, unsigned threads, nb::handle progress) {
    const std::vector<reader::LearntPage> pages = handle.With([&](Matcher& matcher) {
      return reader::Learn(*reader::LibraryOf(matcher), InputsOf(given), OptionsOf(threads, progress));
    });
    return ListOf(pages, LearntFields);
  });
}

}  // namespace glyphd::python
