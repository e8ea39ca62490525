#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "glyphd/error.h"
#include "proto/npy.h"

namespace glyphd {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

[[noreturn]] void RefuseNpy(const std::string& why) { throw Error(ErrorKind::kInvalid, why); }

// Reads the Python dictionary of a header, one token at a time.
class NpyDictionary {
 public:
  explicit NpyDictionary(std::string_view text) : rest_(text) {}

  NpyHeader Read() {
    NpyHeader header;
    bool has_order = false;
    Expect("{");
    while (!Accept("}")) {
      const std::string key = Token();
      Expect(":");
      if (key == "'descr'") {
        header.type = Literal();
      } else if (key == "'shape'") {
        header.shape = Shape();
      } else if (key == "'fortran_order'") {
        header.fortran_order = Accept("True");
        if (!header.fortran_order) Expect("False");
        has_order = true;
      } else {
        Damaged("it has an unknown key");
      }
      Accept(",");
    }
    if (header.type.empty() || header.shape.empty() || !has_order) Damaged("it lacks descr, fortran_order or shape");
    return header;
  }

 private:
  [[noreturn]] static void Damaged(std::string_view why) { RefuseNpy(fmt::format("damaged .npy header: {}", why)); }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

  bool Accept(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) Damaged(fmt::format("expected {}", token));
  }

  // A string, in single quotes and fit to print, or else one character.
  std::string Token() {
    SkipSpace();
    if (rest_.empty()) Damaged("it ends too early");
    const bool quoted = rest_[0] == '\'' || rest_[0] == '"';
    const std::size_t last = quoted ? rest_.find(rest_[0], 1) : 0;
    if (last == std::string_view::npos) Damaged("a quote is not closed");
    std::string token(rest_.substr(0, last + 1));
    rest_.remove_prefix(token.size());
    if (quoted) token.front() = token.back() = '\'';
    std::ranges::replace_if(token, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return token;
  }

  // A string or a nested list, spelled as Python would print it.
  std::string Literal() {
    std::string text;
    int depth = 0;
    do {
      const std::string token = Token();
      if (token == "[" || token == "(") ++depth;
      if (token == "]" || token == ")") --depth;
      if (text.ends_with(',') && token != ")") text += ' ';
      text += token;
    } while (depth > 0);
    // A byte has no order, and writers other than NumPy mark it either way.
    for (std::size_t at = 0; (at = text.find("u1'", at + 1)) != std::string::npos;) {
      if (text[at - 1] == '<' || text[at - 1] == '>') text[at - 1] = '|';
    }
    return text;
  }

  std::vector<std::uint64_t> Shape() {
    std::vector<std::uint64_t> shape;
    Expect("(");
    while (!Accept(")")) {
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc()) Damaged("its shape is not a list of sizes");
      rest_.remove_prefix(end - rest_.data());
      Accept("L");  // Python 2
      Accept(",");
    }
    if (shape.empty()) shape.push_back(1);
    return shape;
  }

  std::string_view rest_;
};

std::size_t NpyItemBytes(std::string_view type) {
  if (type == kNpyRecord) return sizeof(Record);
  if (type == kNpyResult) return sizeof(Result);
  if (type.size() < 5 || type[0] != '\'' || std::string_view("biufSU").find(type[2]) == std::string_view::npos)
    return 0;
  std::uint16_t size = 0;
  std::from_chars(type.data() + 3, type.data() + type.size(), size);
  return type[2] == 'U' ? std::size_t{4} * size : size;
}

std::uint64_t NpyProduct(std::uint64_t left, std::uint64_t right) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::int64_t>::max();
  if (right != 0 && left > kMost / right) RefuseNpy("damaged .npy header: its shape is impossibly large");
  return left * right;
}

std::string NpyShapeText(std::span<const std::uint64_t> shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace

std::string NpyHeader::Describe() const { return fmt::format("{:.200} with shape {}", type, NpyShapeText(shape)); }

NpyHeader ParseNpyHeader(std::string_view bytes) {
  if (bytes.empty()) RefuseNpy("the file is empty");
  if (bytes.starts_with("PK\3\4")) RefuseNpy("this is an .npz archive: write the one array with numpy.save");
  if (!kNpyMagic.starts_with(bytes.substr(0, kNpyMagic.size()))) RefuseNpy("not a .npy file: write it with numpy.save");
  constexpr std::size_t kLengthAt = kNpyMagic.size() + 2;
  if (bytes.size() < kLengthAt + 4) RefuseNpy("cut off inside its .npy header");
  const int version = static_cast<unsigned char>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) RefuseNpy(fmt::format(".npy format version {} is not supported", version));

  const std::size_t text_at = kLengthAt + (version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + kLengthAt, text_at - kLengthAt);
  if (length > kMaxNpyHeaderBytes - text_at) {
    RefuseNpy(fmt::format("its .npy header is longer than the limit of {} bytes", kMaxNpyHeaderBytes));
  }
  if (length > bytes.size() - text_at) RefuseNpy("cut off inside its .npy header");

  NpyHeader header = NpyDictionary(bytes.substr(text_at, length)).Read();
  header.data_offset = text_at + length;
  header.row_bytes = header.item_bytes = NpyItemBytes(header.type);
  for (const std::uint64_t size : std::span(header.shape).subspan(1)) {
    header.row_bytes = NpyProduct(header.row_bytes, size);
  }
  NpyProduct(header.row_bytes, header.shape[0]);
  return header;
}

std::string FormatNpyHeader(std::string_view type, std::span<const std::uint64_t> shape) {
  constexpr std::size_t kPrefixBytes = 10;
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kRoomForRows = 21;  // Digits that NumPy leaves for the first axis to grow into
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, NpyShapeText(shape));
  text.append(kRoomForRows - std::to_string(shape[0]).size(), ' ');
  text.append(kAlignment - (kPrefixBytes + text.size() + 1) % kAlignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size()), static_cast<char>(text.size() >> 8U)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace glyphd
