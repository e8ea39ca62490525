#include "client/read/picture.h"

namespace glyphd {

Picture CellsPicture(const Record& record) {
  Picture picture{8, 8, std::vector<std::uint8_t>(kCells)};
  for (std::size_t cell = 0; cell < kCells; ++cell) picture.pixels[cell] = 255 - 17 * record.Level(cell);
  return picture;
}

}  // namespace glyphd
