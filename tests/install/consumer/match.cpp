// Prints the id of the closer of two entries, and the number of launches.
#include <glyphd/matcher.h>

#include <iostream>

int main() try {
  std::vector<glyphd::Record> entries(2);
  entries[1].cells.fill(0xFF);
  glyphd::Matcher matcher({.backend = "opencl"});
  matcher.Add(entries);
  std::cout << matcher.Score(entries)[1].id << ' ' << matcher.Describe().launches << '\n';
} catch (const glyphd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
