// Letters of some fonts, as records. draw/main.cpp makes them during the build, so no font is needed later.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "glyphd/record.h"

namespace glyphd::reader {

struct Alphabet {
  std::u32string_view small;
  std::u32string_view others;
};

inline constexpr std::u32string_view kStandInMarks = U"0123456789()[]?!;:*†§";
inline constexpr std::array<Alphabet, 2> kAlphabets{
    {{U"abcdefghijklmnopqrstuvwxyz", U"ABCDEFGHIJKLMNOPQRSTUVWXYZ&£æœÆé—ﬀﬁﬂ"},
     {U"αβγδεζηθικλμνξοπρςστυφχψω",
      U"ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩἈἉἌἘἙἜἨἩἸἹὈὉὙῬἀἁἂἃἄἅἆᾶᾳᾷἐἑἓἔἕἠἡἢἣἤἥἦἧῃῇῄᾔᾗἰἱἳἴἵἶἷϊΐὀὁὃὄὅὐὑὔὕὖὗϋὠὡὢὤὥὦὧῳῷῴᾤᾧῥ"}}};

// The upright and the italic of a modern face, and then those of an old one.
inline constexpr int kStandInFonts = 4;

struct StandInLetter {
  int font;
  bool heavy;  // Printed with too much ink
  char32_t character;
  Record record;
};

std::span<const StandInLetter> StandInLetters();

}  // namespace glyphd::reader
