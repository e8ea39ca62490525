// The encoder, as glyphctl uses it for a stack of images.
#include <nanobind/stl/vector.h>

#include "client/python-engine/native/calls.h"
#include "client/records/record_files.h"

namespace glyphd::python {
namespace {

using Stack = nb::ndarray<const std::uint8_t, nb::ndim<3>, nb::c_contig, nb::device::cpu>;

void ForEachPicture(const std::vector<Stack>& stacks, const auto& take) {
  for (const Stack& stack : stacks) {
    const std::size_t size = stack.shape(1) * stack.shape(2);
    for (std::size_t index = 0; index < stack.shape(0); ++index) {
      const std::uint8_t* first = stack.data() + index * size;
      take(reader::Picture{static_cast<int>(stack.shape(2)), static_cast<int>(stack.shape(1)), {first, first + size}});
    }
  }
}

}  // namespace

void BindImages(nb::module_& module) {
  module.attr("POLARITY_SAMPLE") = kPolaritySample;
  module.def("light_on_dark", [](const std::vector<Stack>& stacks) {
    std::vector<reader::Picture> sample;
    ForEachPicture(stacks, [&](reader::Picture picture) { sample.push_back(std::move(picture)); });
    return LightOnDark(sample);
  });
  module.def("encode", [](const std::vector<Stack>& stacks, bool light_on_dark) {
    Chunk chunk;
    {
      const Unlocked unlocked;
      ForEachPicture(stacks, [&](reader::Picture picture) {
        AddLoneGlyph(std::move(picture), light_on_dark, /*crops=*/false, chunk);
      });
    }
    return ToArray(std::move(chunk.records));
  });
}

}  // namespace glyphd::python
