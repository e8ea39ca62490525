// The members of _native.Handle.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <sstream>

#include "client/python-engine/native/calls.h"
#include "engine/model/model.h"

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

// Records or ids, in bytes or in an array of uint32. It borrows them. Make and destroy it with the GIL.
class Words {
 public:
  explicit Words(nb::handle given) {
    if (nb::isinstance<nb::bytes>(given)) {
      const auto bytes = nb::borrow<nb::bytes>(given);
      words_ = {static_cast<const std::uint32_t*>(bytes.data()), bytes.size() / sizeof(std::uint32_t)};
    } else {
      array_ = nb::cast<decltype(array_)>(given);
      words_ = {array_.data(), array_.size()};
    }
  }

  [[nodiscard]] std::span<const std::uint32_t> Ids() const { return words_; }
  [[nodiscard]] std::span<const Record> Records() const {
    return {reinterpret_cast<const Record*>(words_.data()), words_.size_bytes() / sizeof(Record)};
  }

 private:
  nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu> array_;
  std::span<const std::uint32_t> words_;
};

// For numpy.frombuffer. A few values are quicker to copy than to hand over.
template <typename Value>
nb::object ToBuffer(std::vector<Value> values) {
  constexpr std::size_t kMostCopiedBytes = 1 << 14;
  const std::size_t bytes = values.size() * sizeof(Value);
  return bytes <= kMostCopiedBytes ? nb::bytearray(values.data(), bytes) : nb::cast(ToArray(std::move(values)));
}

using MaybeIds = std::optional<nb::handle>;

// Gives `question` the matcher and the candidates.
auto AskAmong(const Handle& handle, const MaybeIds& ids, bool labelled, const auto& question) {
  std::vector<std::vector<std::uint32_t>> shortlists;
  if (ids) {
    const Words words(*ids);
    shortlists.emplace_back(words.Ids().begin(), words.Ids().end());
  }
  return handle.With(
      [&](const Matcher& matcher) { return question(matcher, Candidates{.labelled = labelled, .ids = shortlists}); });
}

void BindQuestions(nb::class_<Handle>& type) {
  type.def("top", [](const Handle& handle, nb::handle given, const MaybeIds& ids, bool labelled, std::uint32_t k,
                     bool distinct, std::uint16_t margin) {
    const Words requests(given);
    return ToBuffer(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Top(requests.Records(), k, distinct, among, margin);
    }));
  });
  type.def("within", [](const Handle& handle, nb::handle given, const MaybeIds& ids, bool labelled) {
    const Words requests(given);
    std::vector<std::uint64_t> starts = {0};
    nb::object matches = ToBuffer(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      auto lists = matcher.Within(requests.Records(), among);
      for (const auto& list : lists) starts.push_back(starts.back() + list.size());
      std::vector<Result> all;
      all.reserve(starts.back());
      for (auto& list : lists) std::ranges::copy(std::exchange(list, {}), std::back_inserter(all));
      return all;
    }));
    return nb::make_tuple(matches, starts);
  });
  type.def("scores", [](const Handle& handle, nb::handle given, const MaybeIds& ids, bool labelled) {
    const Words requests(given);
    return ToBuffer(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Scores(requests.Records(), among);
    }));
  });
  type.def("match", [](const Handle& handle, const Pixels& image, const MaybeIds& ids, bool labelled) {
    return ToBuffer(AskAmong(handle, ids, labelled, [&](const Matcher& matcher, const Candidates& among) {
      return matcher.Match(ImageOf(image), among);
    }));
  });
}

void BindChanges(nb::class_<Handle>& type) {
  type.def("add", [](const Handle& handle, nb::handle given, const Texts& labels) {
    const Words entries(given);
    return handle.With([&](Matcher& matcher) { return matcher.Add(entries.Records(), labels); });
  });
  type.def("learn", [](const Handle& handle, nb::handle given, const Texts& labels) {
    const Words requests(given);
    return ToBuffer(handle.With([&](Matcher& matcher) { return matcher.Learn(requests.Records(), labels); }));
  });
  type.def("amend", [](const Handle& handle, nb::handle given, Texts labels, nb::handle remove,
                       const std::map<std::string, nb::bytes>& notes, std::string condition) {
    const Words entries(given);
    const Words ids(remove);
    Amendment amendment{.records = {entries.Records().begin(), entries.Records().end()},
                        .labels = std::move(labels),
                        .remove = {ids.Ids().begin(), ids.Ids().end()},
                        .if_revision = std::move(condition)};
    for (const auto& [name, bytes] : notes) amendment.notes[name].assign(bytes.c_str(), bytes.size());
    return handle.With([&](Matcher& matcher) { return matcher.Amend(std::move(amendment)); });
  });
  type.def("remove", [](const Handle& handle, nb::handle given) {
    const Words ids(given);
    return handle.With([&](Matcher& matcher) { return matcher.Remove(ids.Ids()); });
  });
  type.def("relabel", [](const Handle& handle, const std::map<std::uint32_t, std::string>& labels) {
    handle.With([&](Matcher& matcher) { matcher.Relabel(labels); });
  });
  type.def("remodel", [](const Handle& handle, const std::string& model) {
    handle.With([&](Matcher& matcher) { matcher.Remodel(model); });
  });
  type.def("restore", [](const Handle& handle, const Path& path) {
    std::ifstream file(path, std::ios::binary);
    handle.With([&](Matcher& matcher) { matcher.Restore(file); });
  });
  type.def("restore_bytes", [](const Handle& handle, const nb::bytes& dump) {
    std::istringstream in(std::string(dump.c_str(), dump.size()));
    handle.With([&](Matcher& matcher) { matcher.Restore(in); });
  });
}

// What `member` gives for each id, where it gives anything.
template <typename Value>
std::vector<std::optional<Value>> LookUp(const Handle& handle, nb::handle given,
                                         std::optional<Value> (Matcher::*member)(std::uint32_t) const) {
  const Words ids(given);
  return handle.With([&](const Matcher& matcher) {
    const std::shared_ptr<const Matcher> pinned = matcher.Pin();
    std::vector<std::optional<Value>> found(ids.Ids().size());
    std::ranges::transform(ids.Ids(), found.begin(), [&](std::uint32_t id) { return (*pinned.*member)(id); });
    return found;
  });
}

void BindContents(nb::class_<Handle>& type) {
  type.def("labels", [](const Handle& handle, nb::handle ids) { return LookUp(handle, ids, &Matcher::LabelOf); });
  type.def("records", [](const Handle& handle, nb::handle ids) {
    std::vector<Record> records;
    for (const std::optional<Record>& record : LookUp(handle, ids, &Matcher::RecordOf)) {
      if (record) records.push_back(*record);
    }
    return ToBuffer(std::move(records));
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
    return nb::make_tuple(is.size, is.next_id, is.model, is.encoder, is.fingerprint, is.revision, is.kernel,
                          is.launches);
  });
  type.def("dump", [](const Handle& handle, const Path& path) {
    handle.With([&](const Matcher& matcher) {
      std::ofstream file(path, std::ios::binary);
      matcher.Dump(file);
    });
  });
  type.def("dump_bytes", [](const Handle& handle) {
    std::ostringstream out;
    handle.With([&](const Matcher& matcher) { matcher.Dump(out); });
    return nb::bytes(out.view().data(), out.view().size());
  });
}

}  // namespace

void BindMatcher(nb::module_& module) {
  auto logger = std::make_shared<spdlog::logger>("glyphd", std::make_shared<WarningSink>());
  logger->set_level(spdlog::level::warn);
  spdlog::set_default_logger(std::move(logger));

  nb::class_<Handle> type(module, "Handle");
  module.def("open_matcher", OpenMatcher);
  module.def("same_tables", [](const std::string& model, const std::string& other) {
    return Model::Parse(model)->tables == Model::Parse(other)->tables;
  });
  type.def("close", &Handle::Close);
  type.def("check", &Handle::Check);
  type.def("pin", &Handle::Pin);
  BindQuestions(type);
  BindChanges(type);
  BindContents(type);
}

}  // namespace glyphd::python
