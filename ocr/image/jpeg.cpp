#include "ocr/image/jpeg.h"

#include <libexif/exif-data.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

#include <jpeglib.h>

#include <jerror.h>

#include "ocr/base/refuse.h"

namespace glyphd::reader {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;
constexpr double kCentimetresAnInch = 2.54;

class JpegDecoder : jpeg_error_mgr {
 public:
  JpegDecoder() : jpeg_error_mgr() {
    state.err = jpeg_std_error(this);
    error_exit = Leave;
    emit_message = WeighWarning;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state); }

  // These two give false if libjpeg gave up.
  bool ReadHeader(std::string_view bytes) {
    if (setjmp(way_out_) != 0) return false;
    jpeg_create_decompress(&state);
    jpeg_mem_src(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    for (const int marker : {kExifMarker, kProfileMarker}) jpeg_save_markers(&state, marker, 0xFFFF);
    return jpeg_read_header(&state, TRUE) == JPEG_HEADER_OK;
  }

  bool ReadPixels(std::vector<std::uint8_t>& bytes) {
    if (setjmp(way_out_) != 0) return false;
    jpeg_start_decompress(&state);
    const std::size_t row_bytes = std::size_t{state.output_width} * state.output_components;
    bytes.reserve(row_bytes * state.output_height);
    while (state.output_scanline < state.output_height) {
      bytes.resize(bytes.size() + row_bytes);
      JSAMPROW row = &bytes[bytes.size() - row_bytes];
      jpeg_read_scanlines(&state, &row, 1);
    }
    return true;
  }

  std::string Complaint() {
    std::array<char, JMSG_LENGTH_MAX> message{};
    format_message(reinterpret_cast<j_common_ptr>(&state), message.data());
    return message.data();
  }

  jpeg_decompress_struct state{};

 private:
  [[noreturn]] static void Leave(j_common_ptr common) {
    std::longjmp(static_cast<JpegDecoder*>(common->err)->way_out_, 1);
  }

  // A file that ends early is given an end marker, which is hit only if data is missing.
  static void WeighWarning(j_common_ptr common, int level) {
    const int code = common->err->msg_code;
    if (level < 0 && (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)) Leave(common);
  }

  std::jmp_buf way_out_{};
};

void ReadExif(const jpeg_marker_struct& marker, LoadedImage& loaded) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(exif_data_new(), exif_data_unref);
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // It would make up a resolution
  exif_data_load_data(exif.get(), marker.data, marker.data_length);
  const auto number = [&](ExifTag tag) {
    const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], tag);
    const ExifByteOrder order = exif_data_get_byte_order(exif.get());
    if (entry == nullptr || entry->components == 0) return 0.0;
    if (entry->format == EXIF_FORMAT_SHORT) return 1.0 * exif_get_short(entry->data, order);
    const ExifRational ratio =
        entry->format == EXIF_FORMAT_RATIONAL ? exif_get_rational(entry->data, order) : ExifRational();
    return ratio.denominator == 0 ? 0.0 : 1.0 * ratio.numerator / ratio.denominator;
  };
  if (const double orientation = number(EXIF_TAG_ORIENTATION); orientation >= 1 && orientation <= 8)
    loaded.orientation = static_cast<int>(orientation);
  const double unit = number(EXIF_TAG_RESOLUTION_UNIT);
  const double scale = unit == 2 ? 1 : unit == 3 ? kCentimetresAnInch : 0;
  const Resolution stated{scale * number(EXIF_TAG_X_RESOLUTION), scale * number(EXIF_TAG_Y_RESOLUTION)};
  if (stated.x > 0 && stated.y > 0) loaded.resolution = stated;
}

}  // namespace

LoadedImage LoadJpeg(std::string_view bytes, const SizeCheck& check) {
  JpegDecoder decoder;
  const jpeg_decompress_struct& state = decoder.state;
  if (!decoder.ReadHeader(bytes))
    RefuseInput("the image is damaged, or in a form that cannot be read ({})", decoder.Complaint());
  check(state.image_width, state.image_height);
  const double scale = state.density_unit == 1 ? 1 : state.density_unit == 2 ? kCentimetresAnInch : 0;
  LoadedImage loaded{{static_cast<int>(state.image_width), static_cast<int>(state.image_height),
                      state.num_components == 2 ? 1 : std::min(state.num_components, 4), state.num_components},
                     {scale * state.X_density, scale * state.Y_density}};
  loaded.has_unit = true;
  for (const jpeg_marker_struct* marker = state.marker_list; marker != nullptr; marker = marker->next) {
    if (marker->marker == kExifMarker) ReadExif(*marker, loaded);
  }
  JOCTET* profile = nullptr;
  if (unsigned size = 0; jpeg_read_icc_profile(&decoder.state, &profile, &size) == TRUE)
    loaded.profile.assign(profile, profile + size);
  std::free(profile);
  if (!decoder.ReadPixels(loaded.samples.bytes))
    RefuseInput("the image is damaged or cut short ({})", decoder.Complaint());
  if (state.out_color_space == JCS_CMYK) {  // Files hold how much light each ink leaves
    for (std::uint8_t& sample : loaded.samples.bytes) sample = 255 - sample;
  }
  return loaded;
}

std::string LossInJpeg(std::string_view bytes, std::uint64_t most_pixels) {
  JpegDecoder decoder;
  if (!decoder.ReadHeader(bytes)) {
    // Scanners that learn the height only at the end first state 0 or 65,535. A PDF has the true one.
    const int code = decoder.state.err->msg_code;
    return code == JERR_IMAGE_TOO_BIG || code == JERR_EMPTY_IMAGE ? "" : decoder.Complaint();
  }
  if (std::uint64_t{decoder.state.image_width} * decoder.state.image_height > most_pixels) return "";
  decoder.state.scale_denom = 8 * decoder.state.scale_num;  // One value for each block passes through all the data
  std::vector<std::uint8_t> pixels;
  return decoder.ReadPixels(pixels) ? "" : decoder.Complaint();
}

}  // namespace glyphd::reader
