#include "ocr/image/jpeg.h"

#include <array>
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

namespace glyphd::reader {
namespace {

struct JpegErrors : jpeg_error_mgr {
  std::jmp_buf way_out;
};

[[noreturn]] void LeaveJpeg(j_common_ptr decoder) { std::longjmp(static_cast<JpegErrors*>(decoder->err)->way_out, 1); }

// A file that ends early is given an end marker, which is hit only if data is missing.
void WeighJpegWarning(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  if (level < 0 && (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
    LeaveJpeg(decoder);
}

// False if libjpeg gave up. It decodes one value for each block, which is all that it takes to pass through the data.
bool DecodeToTheEnd(jpeg_decompress_struct& decoder, JpegErrors& errors, std::string_view bytes,
                    std::uint64_t most_pixels) {
  if (setjmp(errors.way_out) != 0) return false;
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&decoder, TRUE);
  if (std::uint64_t{decoder.image_width} * decoder.image_height > most_pixels) return true;
  decoder.scale_denom = 8 * decoder.scale_num;
  jpeg_start_decompress(&decoder);
  JSAMPARRAY row = decoder.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&decoder), JPOOL_IMAGE,
                                             decoder.output_width * decoder.output_components, 1);
  while (decoder.output_scanline < decoder.output_height) jpeg_read_scanlines(&decoder, row, 1);
  return true;
}

}  // namespace

std::string LossInJpeg(std::string_view bytes, std::uint64_t most_pixels) {
  JpegErrors errors{};
  jpeg_decompress_struct decoder{};
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = LeaveJpeg;
  errors.emit_message = WeighJpegWarning;
  std::array<char, JMSG_LENGTH_MAX> message{};
  // Scanners that learn the height only at the end first state 0 or 65,535. A PDF has the true one.
  if (!DecodeToTheEnd(decoder, errors, bytes, most_pixels) && errors.msg_code != JERR_IMAGE_TOO_BIG &&
      errors.msg_code != JERR_EMPTY_IMAGE) {
    errors.format_message(reinterpret_cast<j_common_ptr>(&decoder), message.data());
  }
  jpeg_destroy_decompress(&decoder);
  return message.data();
}

}  // namespace glyphd::reader
