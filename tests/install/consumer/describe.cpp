// describe ADDRESS LIBRARY: prints the library's size.
#include <glyphd/client.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  glyphd::client::Client client({.address = argv[1]});
  std::cout << client.Call(glyphd::client::Describe(argv[2])).size << "\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
