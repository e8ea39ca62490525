// read_page TRANSCRIBED OTHER: learns from the first page, and prints the text of the second.
#include <glyphd/matcher.h>
#include <glyphd/reader.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  glyphd::Matcher matcher({.backend = "host"});
  const auto library = glyphd::reader::LibraryOf(matcher);
  glyphd::reader::Learn(*library, {{.file = argv[1]}});
  glyphd::reader::Read(*library, {{.file = argv[2]}}, [](const auto& page) { std::cout << page.Text(); });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
