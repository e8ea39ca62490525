#include "glyphd/commands.h"

#include <algorithm>
#include <cstring>

#include "glyphd/error.h"
#include "proto/note_name.h"

namespace glyphd::client {
namespace {

// The words of one command. It borrows them, except for numbers, until Make() has copied them to the wire's form.
class Words {
 public:
  Words(std::initializer_list<std::string_view> words) : words_(words.begin(), words.end()) {}

  Words& Add(std::string_view word) {
    words_.emplace_back(word);
    return *this;
  }
  Words& Number(std::uint64_t number) {
    words_.emplace_back(std::to_string(number));
    return *this;
  }
  Words& Numbers(std::span<const std::uint32_t> numbers) {
    for (const std::uint32_t number : numbers) Number(number);
    return *this;
  }
  template <class Item>
  Words& Packed(std::span<const Item> items) {
    return Add({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  }
  Words& Labels(std::span<const std::string> labels) {
    if (!labels.empty()) Add("LABELS");
    for (const std::string& label : labels) Add(label);
    return *this;
  }
  Words& Options(const Filter& filter) {
    if (filter.ids) Add("IDS").Packed<std::uint32_t>(*filter.ids);
    if (filter.labelled) Add("LABELLED");
    return If(filter.fingerprint);
  }
  Words& If(std::string_view fingerprint) { return fingerprint.empty() ? *this : Add("IF").Add(fingerprint); }

  template <class Value>
  Command<Value> Question(Value (*decode)(Reply&&)) const {
    return {{.bytes = Make(), .question = true}, decode};
  }
  template <class Value>
  Command<Value> Change(Value (*decode)(Reply&&)) const {
    return {{.bytes = Make()}, decode};
  }

 private:
  using Word = std::variant<std::string_view, std::string>;

  static std::string_view View(const Word& word) {
    return std::visit([](const auto& text) { return std::string_view(text); }, word);
  }

  [[nodiscard]] std::string Make() const {
    constexpr std::size_t kFraming = 16;
    std::size_t size = kFraming;
    for (const Word& word : words_) size += View(word).size() + kFraming;
    std::string bytes;
    bytes.reserve(size);
    bytes.append("*").append(std::to_string(words_.size())).append("\r\n");
    for (const Word& word : words_) {
      bytes.append("$").append(std::to_string(View(word).size())).append("\r\n").append(View(word)).append("\r\n");
    }
    return bytes;
  }

  std::vector<Word> words_;
};

void RequireShape(bool holds) {
  if (!holds) throw Error(ErrorKind::kInvalid, "the reply is not what this command gives: is the server a glyphd?");
}

Reply AsReply(Reply&& reply) { return std::move(reply); }

std::string AsText(Reply&& reply) {
  RequireShape(reply.type == Reply::Type::kText);
  return std::move(reply.text);
}

Done AsDone(Reply&& reply) {
  AsText(std::move(reply));
  return {};
}

template <class Integer>
Integer AsInteger(Reply&& reply) {
  RequireShape(reply.type == Reply::Type::kInteger && std::in_range<Integer>(reply.integer));
  return static_cast<Integer>(reply.integer);
}

template <class Item>
std::vector<Item> AsPacked(Reply&& reply) {
  const std::string bytes = AsText(std::move(reply));
  RequireShape(bytes.size() % sizeof(Item) == 0);
  std::vector<Item> items(bytes.size() / sizeof(Item));
  bytes.copy(reinterpret_cast<char*>(items.data()), bytes.size());
  return items;
}

template <class Item>
Item AsOne(Reply&& reply) {
  RequireShape(reply.type == Reply::Type::kText && reply.text.size() == sizeof(Item));
  Item item;
  std::memcpy(&item, reply.text.data(), sizeof(Item));
  return item;
}

template <auto Decode>
auto AsOptional(Reply&& reply) -> std::optional<decltype(Decode({}))> {
  if (reply.type == Reply::Type::kNull) return std::nullopt;
  return Decode(std::move(reply));
}

template <auto Decode>
auto AsArray(Reply&& reply) -> std::vector<decltype(Decode({}))> {
  RequireShape(reply.type == Reply::Type::kArray);
  std::vector<decltype(Decode({}))> values;
  values.reserve(reply.items.size());
  for (Reply& item : reply.items) values.push_back(Decode(std::move(item)));
  return values;
}

template <class Visitor>
void ForEachField(Reply& map, Visitor visit) {
  RequireShape(map.type == Reply::Type::kArray && map.items.size() % 2 == 0);
  for (std::size_t key = 0; key < map.items.size(); key += 2) visit(map.items[key].text, map.items[key + 1]);
}

ImageMatch AsImageMatch(Reply&& reply) {
  ImageMatch match;
  ForEachField(reply, [&](const std::string& key, Reply& value) {
    if (key == "id") {
      match.id = AsOptional<AsInteger<std::uint32_t>>(std::move(value));
    } else if (key == "label" || key == "rival_label") {
      (key == "label" ? match.label : match.rival_label) = AsOptional<AsText>(std::move(value));
    } else if (key == "score" || key == "rival_score") {
      (key == "score" ? match.score : match.rival_score) = AsOptional<AsInteger<std::uint16_t>>(std::move(value));
    }
  });
  return match;
}

Description AsDescription(Reply&& reply) {
  Description library;
  ForEachField(reply, [&](const std::string& key, Reply& value) {
    if (key == "size" || key == "next_id") {
      (key == "size" ? library.size : library.next_id) = AsInteger<std::uint64_t>(std::move(value));
    } else if (key == "model") {
      library.model = value.text;
    } else if (key == "encoder") {
      library.encoder = value.text;
    } else if (key == "fingerprint") {
      library.fingerprint = value.text;
    } else if (key == "revision") {
      library.revision = value.text;
    } else {
      library.others.emplace_back(key,
                                  value.type == Reply::Type::kInteger ? std::to_string(value.integer) : value.text);
    }
  });
  return library;
}

std::map<std::string, std::string> AsNotes(Reply&& reply) {
  std::map<std::string, std::string> notes;
  ForEachField(reply, [&](const std::string& name, Reply& bytes) { notes[name] = AsText(std::move(bytes)); });
  return notes;
}

std::map<std::string, std::string> AsInfo(Reply&& reply) {
  const std::string text = AsText(std::move(reply));
  std::map<std::string, std::string> fields;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.size(), text.find_first_of("\r\n", start));
    const std::size_t colon = text.find(':', start);
    if (colon < end) fields[text.substr(start, colon - start)] = text.substr(colon + 1, end - colon - 1);
  }
  return fields;
}

}  // namespace

Command<Reply> Raw(const std::vector<std::string_view>& words) {
  if (words.empty()) throw Error(ErrorKind::kInvalid, "a command needs a name");
  Words command({});
  for (const std::string_view word : words) command.Add(word);
  return command.Change(AsReply);
}

Command<Result> Score(std::string_view library, const Record& record, const Filter& filter) {
  return Words{"SCORE", library}.Packed<Record>({&record, 1}).Options(filter).Question(AsOne<Result>);
}

Command<std::vector<Result>> Score(std::string_view library, std::span<const Record> records, const Filter& filter) {
  return Words{"SCORE", library}.Packed(records).Options(filter).Question(AsPacked<Result>);
}

Command<std::vector<Result>> Top(std::string_view library, unsigned k, std::span<const Record> records, bool distinct,
                                 const Filter& filter, std::uint16_t margin) {
  Words words{"TOP", library};
  words.Number(k).Packed(records).Options(filter);
  if (distinct) words.Add("DISTINCT");
  if (margin != kLoosestBound) words.Add("MARGIN").Number(margin);
  return words.Question(AsPacked<Result>);
}

Command<std::vector<std::vector<Result>>> Within(std::string_view library, std::span<const Record> records,
                                                 const Filter& filter) {
  return Words{"WITHIN", library}.Packed(records).Options(filter).Question(AsArray<AsPacked<Result>>);
}

Command<std::vector<std::uint16_t>> Scores(std::string_view library, std::span<const Record> records,
                                           const Filter& filter) {
  return Words{"SCORES", library}.Packed(records).Options(filter).Question(AsPacked<std::uint16_t>);
}

Command<ImageMatch> Match(std::string_view library, unsigned width, unsigned height,
                          std::span<const std::uint8_t> pixels, const Filter& filter) {
  return Words{"MATCH", library}.Number(width).Number(height).Packed(pixels).Options(filter).Question(AsImageMatch);
}

Command<Done> Create(std::string_view library, std::optional<std::string_view> model, std::string_view encoder) {
  Words words{"CREATE", library};
  if (model) words.Add("MODEL").Add(*model);
  if (!encoder.empty()) words.Add("ENCODER").Add(encoder);
  return words.Change(AsDone);
}

Command<std::uint32_t> Add(std::string_view library, std::span<const Record> records,
                           std::span<const std::string> labels, std::string_view fingerprint) {
  return Words{"ADD", library}.Packed(records).If(fingerprint).Labels(labels).Change(AsInteger<std::uint32_t>);
}

Command<std::vector<Result>> Learn(std::string_view library, std::span<const Record> records,
                                   std::span<const std::string> labels, std::string_view fingerprint) {
  return Words{"LEARN", library}.Packed(records).If(fingerprint).Labels(labels).Change(AsPacked<Result>);
}

Command<std::uint32_t> Remove(std::string_view library, std::span<const std::uint32_t> ids) {
  return Words{"REMOVE", library}.Numbers(ids).Change(AsInteger<std::uint32_t>);
}

Command<Done> Relabel(std::string_view library, const std::map<std::uint32_t, std::string>& labels) {
  Words words{"RELABEL", library};
  for (const auto& [id, label] : labels) words.Number(id).Add(label);
  return words.Change(AsDone);
}

Command<Done> Remodel(std::string_view library, std::string_view model) {
  return Words{"REMODEL", library, model}.Change(AsDone);
}

Command<Done> Annotate(std::string_view library, const std::map<std::string, std::string>& notes,
                       std::string_view fingerprint) {
  Words words{"ANNOTATE", library};
  for (const auto& [name, bytes] : notes) {
    CheckNoteName(name);
    words.Add(name).Add(bytes);
  }
  return words.If(fingerprint).Change(AsDone);
}

Command<std::uint32_t> Amend(std::string_view library, const Amendment& amendment) {
  Words words{"AMEND", library};
  words.Packed<Record>(amendment.records).Add("REMOVE").Packed<std::uint32_t>(amendment.remove);
  for (const auto& [name, bytes] : amendment.notes) words.Add("NOTE").Add(name).Add(bytes);
  return words.If(amendment.if_revision).Labels(amendment.labels).Change(AsInteger<std::uint32_t>);
}

Command<Done> Drop(std::string_view library) { return Words{"DROP", library}.Change(AsDone); }

Command<std::vector<std::optional<std::string>>> Labels(std::string_view library, std::span<const std::uint32_t> ids) {
  return Words{"LABELS", library}.Numbers(ids).Question(AsArray<AsOptional<AsText>>);
}

Command<std::vector<std::optional<Record>>> Records(std::string_view library, std::span<const std::uint32_t> ids) {
  return Words{"RECORDS", library}.Numbers(ids).Question(AsArray<AsOptional<AsOne<Record>>>);
}

Command<std::map<std::string, std::string>> Notes(std::string_view library, std::string_view prefix,
                                                  std::string_view fingerprint) {
  return Words{"NOTES", library, "PREFIX", prefix}.If(fingerprint).Question(AsNotes);
}

Command<Description> Describe(std::string_view library) { return Words{"DESCRIBE", library}.Question(AsDescription); }

Command<std::vector<std::string>> Libraries() { return Words{"LIBRARIES"}.Question(AsArray<AsText>); }

Command<Done> Ping() { return Words{"PING"}.Question(AsDone); }

Command<std::map<std::string, std::string>> Info() { return Words{"INFO"}.Question(AsInfo); }

}  // namespace glyphd::client
