// The members of _native.Handle.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <mutex>

#include "client/python-engine/native/calls.h"

namespace glyphd::python {
namespace {

using Texts = std::vector<std::string>;
using Path = std::filesystem::path;

// What is logged while a Matcher is made goes to its maker, for Python's warnings. The engine's own threads cannot
// wait for the GIL, so they write to standard error.
thread_local Texts* start_warnings = nullptr;

class WarningSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string text(message.payload.data(), message.payload.size());
    start_warnings != nullptr ? start_warnings->push_back(text)
                              : (void)std::fprintf(stderr, "glyphd: %s\n", text.c_str());
  }
  void flush_() override {}
};

nb::tuple OpenMatcher(std::optional<std::string> model, std::string encoder, const std::optional<Path>& directory,
                      std::string library, std::string backend, std::string device) {
  Texts warnings;
  start_warnings = &warnings;
  const std::unique_ptr<Texts, void (*)(Texts*)> collecting(&warnings, [](Texts*) { start_warnings = nullptr; });
  auto handle = std::make_unique<Handle>(MatcherOptions{.model = std::move(model),
                                                        .encoder = std::move(encoder),
                                                        .directory = directory.value_or(""),
                                                        .library = std::move(library),
                                                        .backend = std::move(backend),
                                                        .device = std::move(device),
                                                        .set_up_log = false,
                                                        .while_waiting = CheckInterrupts});
  nb::list texts;
  for (const std::string& warning : warnings) texts.append(ToText(warning));
  return nb::make_tuple(nb::cast(handle.release(), nb::rv_policy::take_ownership), texts);
}

std::span<const Record> RecordsIn(const Words& words) {
  return {reinterpret_cast<const Record*>(words.data()), words.nbytes() / sizeof(Record)};
}

std::span<const std::uint32_t> IdsIn(const Words& words) { return {words.data(), words.size()}; }

// Gives `question` the matcher and the candidates.
auto AskAmong(const Handle& handle, const std::optional<Words>& ids, bool labelled, const auto& question) {
  return handle.With([&](const Matcher& matcher) {
    std::vector<std::vector<std::uint32_t>> shortlists;
    if (ids) shortlists.emplace_back(ids->data(), ids->data() + ids->size());
    return question(matcher, Candidates{.labelled = labelled, .ids = shortlists});
  });
}

void BindQuestions(nb::class_<Handle>& type) {
  using Ids = std::optional<Words>;
  type.def("top", [](const Handle& handle, const Words& requests, const Ids& ids, bool labelled, std::uint32_t k,
                     bool distinct, std::uint16_t margin) {
    return ToArray(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Top(RecordsIn(requests), k, distinct, among, margin);
    }));
  });
  type.def("within", [](const Handle& handle, const Words& requests, const Ids& ids, bool labelled) {
    std::vector<std::uint64_t> starts = {0};
    Bytes matches = ToArray(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      auto lists = matcher.Within(RecordsIn(requests), among);
      for (const auto& list : lists) starts.push_back(starts.back() + list.size());
      std::vector<Result> all;
      all.reserve(starts.back());
      for (auto& list : lists) std::ranges::copy(std::exchange(list, {}), std::back_inserter(all));
      return all;
    }));
    return nb::make_tuple(matches, starts);
  });
  type.def("scores", [](const Handle& handle, const Words& requests, const Ids& ids, bool labelled) {
    return ToArray(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Scores(RecordsIn(requests), among);
    }));
  });
  type.def("match", [](const Handle& handle, const Pixels& image, const Ids& ids, bool labelled) {
    return ToArray(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Match(ImageOf(image), among);
    }));
  });
}

void BindChanges(nb::class_<Handle>& type) {
  type.def("add", [](const Handle& handle, const Words& records, const Texts& labels) {
    return handle.With([&](Matcher& matcher) { return matcher.Add(RecordsIn(records), labels); });
  });
  type.def("learn", [](const Handle& handle, const Words& records, const Texts& labels) {
    return ToArray(handle.With([&](Matcher& matcher) { return matcher.Learn(RecordsIn(records), labels); }));
  });
  type.def("remove", [](const Handle& handle, const Words& ids) {
    return handle.With([&](Matcher& matcher) { return matcher.Remove(IdsIn(ids)); });
  });
  type.def("relabel", [](const Handle& handle, const std::map<std::uint32_t, std::string>& labels) {
    handle.With([&](Matcher& matcher) { matcher.Relabel(labels); });
  });
  type.def("remodel", [](const Handle& handle, const std::string& model) {
    handle.With([&](Matcher& matcher) { matcher.Remodel(model); });
  });
  type.def("annotate", [](const Handle& handle, const std::map<std::string, nb::bytes>& given) {
    std::map<std::string, std::string> notes;
    for (const auto& [name, bytes] : given) notes[name].assign(bytes.c_str(), bytes.size());
    handle.With([&](Matcher& matcher) { matcher.Annotate(notes); });
  });
  type.def("restore", [](const Handle& handle, const Path& path) {
    handle.With([&](Matcher& matcher) {
      std::ifstream file(path, std::ios::binary);
      matcher.Restore(file);
    });
  });
}

// What `member` gives for each id, where it gives anything.
template <typename Value>
std::vector<std::optional<Value>> LookUp(const Handle& handle, const Words& ids,
                                         std::optional<Value> (Matcher::*member)(std::uint32_t) const) {
  return handle.With([&](const Matcher& matcher) {
    std::vector<std::optional<Value>> found(ids.size());
    std::ranges::transform(IdsIn(ids), found.begin(), [&](std::uint32_t id) { return (matcher.*member)(id); });
    return found;
  });
}

void BindContents(nb::class_<Handle>& type) {
  type.def("labels", [](const Handle& handle, const Words& ids) { return LookUp(handle, ids, &Matcher::LabelOf); });
  type.def("records", [](const Handle& handle, const Words& ids) {
    std::vector<Record> records;
    for (const std::optional<Record>& record : LookUp(handle, ids, &Matcher::RecordOf)) {
      if (record) records.push_back(*record);
    }
    return ToArray(std::move(records));
  });
  type.def("notes", [](const Handle& handle, const std::string& prefix) {
    nb::dict notes;
    for (const auto& [name, bytes] : handle.With([&](const Matcher& matcher) { return matcher.Notes(prefix); })) {
      notes[ToText(name)] = nb::bytes(bytes.data(), bytes.size());
    }
    return notes;
  });
  type.def("describe", [](const Handle& handle) {
    const Matcher::Description is = handle.With([](const Matcher& matcher) { return matcher.Describe(); });
    return nb::make_tuple(is.size, is.next_id, is.model, is.encoder, is.fingerprint, is.kernel, is.launches);
  });
  type.def("dump", [](const Handle& handle, const Path& path) {
    handle.With([&](const Matcher& matcher) {
      std::ofstream file(path, std::ios::binary);
      matcher.Dump(file);
    });
  });
}

}  // namespace

void BindMatcher(nb::module_& module) {
  auto logger = std::make_shared<spdlog::logger>("glyphd", std::make_shared<WarningSink>());
  logger->set_level(spdlog::level::warn);
  spdlog::set_default_logger(std::move(logger));

  nb::class_<Handle> type(module, "Handle");
  module.def("open_matcher", OpenMatcher);
  type.def("close", &Handle::Close);
  BindQuestions(type);
  BindChanges(type);
  BindContents(type);
}

}  // namespace glyphd::python
