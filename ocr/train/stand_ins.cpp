#include "ocr/train/stand_ins.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "glyphd/encoder.h"
#include "ocr/base/unicode.h"
#include "ocr/image/font.h"
#include "ocr/train/centres.h"
#include "ocr/train/small_capitals.h"

namespace glyphd::reader {
namespace {

constexpr int kSpareEm = 72;
constexpr int kSpareInk = 200;  // Darker greys count as ink
constexpr std::size_t kEnoughEntries = 12;
constexpr int kNearSpare = 100;
constexpr double kLeastAlike = 0.6;

// Upright and italic, of a modern and of an old face.
constexpr std::array<std::array<const char*, 2>, 2> kSpareFonts{
    {{"/usr/share/fonts/truetype/fonts-oldstandard/OldStandard-Regular.ttf",
      "/usr/share/fonts/truetype/fonts-oldstandard/OldStandard-Italic.ttf"},
     {"/usr/share/fonts/opentype/ebgaramond/EBGaramond12-Regular.otf",
      "/usr/share/fonts/opentype/ebgaramond/EBGaramond12-Italic.otf"}}};

struct Alphabet {
  std::u32string_view small;
  std::u32string_view others;
};

constexpr std::u32string_view kSpareMarks = U"0123456789()[]?!;:*";
constexpr std::array<Alphabet, 2> kAlphabets{
    {{U"abcdefghijklmnopqrstuvwxyz", U"ABCDEFGHIJKLMNOPQRSTUVWXYZ&£æœÆé—"},
     {U"αβγδεζηθικλμνξοπρςστυφχψω",
      U"ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩἈἉἌἘἙἜἨἩἸἹὈὉὙῬἀἁἂἃἄἅἆᾶᾳᾷἐἑἓἔἕἠἡἢἣἤἥἦἧῃῇῄᾔᾗἰἱἳἴἵἶἷϊΐὀὁὃὄὅὐὑὔὕὖὗϋὠὡὢὤὥὦὧῳῷῴᾤᾧῥ"}}};

class SpareFont {
 public:
  explicit SpareFont(const char* path)
      : font_(path, kSpareEm), text_size_(font_.Draw(U'x').value_or(FontGlyph()).top) {}

  // A little heavier than the outline, as ink spreads.
  std::optional<Record> Draw(char32_t character) {
    std::optional<FontGlyph> glyph = font_.Draw(character);
    if (!glyph || glyph->picture.pixels.empty() || text_size_ < 1) return std::nullopt;
    const Picture& thin = glyph->picture;
    const int width = thin.width + 1;
    std::vector<std::uint8_t> pixels(width * (thin.height + 1), 255);
    for (int y = 0; y < thin.height; ++y) {
      for (int x = 0; x < thin.width; ++x) {
        if (thin.pixels[y * thin.width + x] >= kSpareInk) continue;
        for (const int step : {0, 1, width, width + 1}) pixels[y * width + x + step] = 0;
      }
    }
    const Placement placement{(text_size_ + 1) * Placement::kUnit, (glyph->top + 1) * Placement::kUnit};
    return Encode({pixels, width, thin.height + 1}, placement);
  }

  // Most of those of `letters` that the book has are nearest to the book's own.
  bool IsLike(std::u32string_view letters, const Centres& book) {
    constexpr int kFewestLetters = 10;
    const CentreMatcher matcher(book);
    int tried = 0;
    int alike = 0;
    for (const char32_t letter : letters) {
      const std::optional<Record> record = book.contains(Utf8Of(letter)) ? Draw(letter) : std::nullopt;
      if (!record) continue;
      ++tried;
      alike += matcher.Entries()[matcher.Top({&*record, 1}, 1)[0].id].label == Utf8Of(letter);
    }
    return tried >= kFewestLetters && alike >= kLeastAlike * tried;
  }

 private:
  Font font_;
  int text_size_;
};

}  // namespace

void AddStandIns(std::span<const Library::Entry> earlier, std::span<PageEntries> pages) {
  PageEntries& last = pages.back();
  const auto all_entries = [&] {
    Centres all;
    const auto hold = [&](const std::string& label, const Record& record) {
      all[label].push_back({record, Shape(record)});
    };
    for (const Library::Entry& entry : earlier) hold(entry.label, entry.record);
    for (const PageEntries& page : pages) {
      for (std::size_t at = 0; at < page.records.size(); ++at) hold(page.labels[at], page.records[at]);
    }
    return all;
  };
  const Centres book = all_entries();
  bool roman = false;
  const auto add = [&](SpareFont& font, std::u32string_view characters, bool even_if_common) {
    for (const char32_t character : characters) {
      const std::string label = Utf8Of(character);
      const std::span<const Centre> own = book.contains(label) ? book.at(label) : std::span<const Centre>();
      const std::optional<Record> record =
          even_if_common || own.size() < kEnoughEntries ? font.Draw(character) : std::nullopt;
      if (!record) continue;
      const Shape shape(*record);
      if (std::ranges::any_of(own, [&](const Centre& each) { return shape.Score(each.shape) < kNearSpare; })) continue;
      last.records.push_back(*record);
      last.labels.push_back(label);
    }
  };
  for (const auto& [upright_path, italic_path] : kSpareFonts) {
    if (std::error_code ignored;
        !std::filesystem::exists(upright_path, ignored) || !std::filesystem::exists(italic_path, ignored))
      continue;
    SpareFont upright(upright_path);
    SpareFont italic(italic_path);
    add(upright, kSpareMarks, false);
    for (const Alphabet& alphabet : kAlphabets) {
      if (!upright.IsLike(alphabet.small, book) && !italic.IsLike(alphabet.small, book)) continue;
      roman = roman || &alphabet == kAlphabets.data();
      for (const std::u32string_view characters : {alphabet.small, alphabet.others}) {
        add(upright, characters, false);
        add(italic, characters, true);
      }
    }
  }
  if (roman) AddSmallCapitals(all_entries(), last);
}

}  // namespace glyphd::reader
