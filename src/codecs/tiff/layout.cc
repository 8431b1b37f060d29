#include "codecs/tiff/layout.h"

#include <algorithm>

#include "codecs/common/bytes.h"
#include "codecs/common/samples.h"
#include "core/limits.h"

namespace headrace::codecs {
namespace {

void read_samples(const TiffFile& file, TiffLayout& layout) {
  layout.bits = file.tag<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  layout.samples = file.tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const auto format = file.tag<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  const bool is_float = format == SAMPLEFORMAT_IEEEFP && layout.bits == 32;
  layout.info.is_signed = format == SAMPLEFORMAT_INT && (layout.bits == 8 || layout.bits == 16);
  require(
      is_float || layout.info.is_signed || (is_unsigned && layout.bits >= 1 && layout.bits <= 16),
      "TIFF images of {}-bit {} samples are not supported, only unsigned ones of up to 16 "
      "bits, signed ones of 8 or 16 bits and 32-bit floats",
      layout.bits,
      is_unsigned                  ? "unsigned"
      : format == SAMPLEFORMAT_INT ? "signed"
                                   : "floating-point or complex");
  layout.info.channels = layout.samples;
  layout.info.dtype = is_float ? DType::kFloat32 : dtype_for_bits(layout.bits);
  if (file.tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    layout.planes = layout.samples;
  }
}

void read_colors(const TiffFile& file, TiffLayout& layout) {
  const auto photometric = file.tag<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  // The first three of several bands are shown as colours, whatever the file calls them.
  layout.colors = layout.samples >= 3 ? Colors::kRgb : Colors::kGray;
  if (photometric == PHOTOMETRIC_MINISWHITE) {
    layout.zero_is_white = true;
  } else if (photometric == PHOTOMETRIC_PALETTE) {
    require(layout.bits <= 16, "the TIFF is damaged: it has a palette and floating-point samples");
    layout.has_palette = true;
    layout.colors = Colors::kRgb;
    layout.info.channels = 3;
  } else if (photometric == PHOTOMETRIC_SEPARATED) {
    require(layout.samples >= 4 && file.tag<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK,
            "TIFF images with other inks than CMYK are not supported");
    layout.colors = Colors::kCmyk;
  } else if (photometric == PHOTOMETRIC_YCBCR && layout.planes == 1 &&
             file.tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    file.check(TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0);
  } else if (photometric != PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_RGB) {
    std::array<char, 1024> cause{};
    require(TIFFRGBAImageOK(file.get(), cause.data()) != 0,
            "TIFF images with photometric interpretation {} are not supported", photometric);
    layout.needs_rgba = true;
    layout.info.channels = 3;
    layout.info.dtype = DType::kUint8;
  }

  if (layout.has_palette || layout.needs_rgba) layout.info.is_signed = false;

  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  layout.premultiplied = extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA && !layout.has_palette &&
                         layout.samples - extras == static_cast<int>(layout.colors);
  require(!layout.info.is_signed || !(layout.premultiplied || layout.colors == Colors::kCmyk),
          "signed TIFF images in CMYK or with premultiplied alpha are not supported");
}

void read_blocks(const TiffFile& file, TiffLayout& layout) {
  const ImageInfo& info = layout.info;
  layout.tiled = TIFFIsTiled(file.get()) != 0;
  const uint64_t width = layout.tiled ? file.tag<uint32_t>(TIFFTAG_TILEWIDTH) : info.width;
  const uint64_t height =
      layout.tiled ? file.tag<uint32_t>(TIFFTAG_TILELENGTH)
                   : std::min<uint32_t>(file.tag(TIFFTAG_ROWSPERSTRIP, UINT32_MAX), info.height);
  require(std::min(width, height) > 0 && std::max(width, height) <= INT32_MAX,
          "the TIFF is damaged: it claims tiles or strips of {}x{}", width, height);
  layout.block_height = static_cast<int>(height);
  layout.block_width = static_cast<int>(width);
  layout.block_pitch = (width * (layout.samples / layout.planes) * layout.bits + 7) / 8;
}

// The most bytes that a byte can stand for, or 0 if there is hardly a bound.
double best_ratio(uint16_t compression) {
  switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return 1032;
    case COMPRESSION_JPEG:
    case COMPRESSION_LZW: return 4096;
    default: return 0;
  }
}

void check_claimed_size(const TiffFile& file, const TiffLayout& layout, size_t file_size) {
  const auto compression = file.tag<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  // The wheel's libtiff lacks JBIG, whose library is under the GPL, and all builds should agree.
  require(TIFFIsCODECConfigured(compression) != 0 && compression != COMPRESSION_JBIG,
          "TIFF images with compression {} are not supported", compression);
  const ImageInfo& info = layout.info;
  const double ratio = best_ratio(compression);
  // Chroma may be subsampled to almost nothing.
  const double pixel_bytes = (layout.needs_rgba ? 1 : layout.samples) * layout.bits / 8.0;
  const double block_pixels = static_cast<double>(layout.block_height) * layout.block_width;
  const double pixels = std::max(block_pixels, static_cast<double>(info.height) * info.width);
  require_room(ratio == 0 || pixels * pixel_bytes <= ratio * file_size, "TIFF", info.height,
               info.width, file_size);
  check_limit(Limit::kPixels, static_cast<uint64_t>(block_pixels), "a tile or strip of the TIFF");
  check_limit(Limit::kRecordBytes,
              static_cast<uint64_t>(std::min(block_pixels * pixel_bytes, 0x1p63)),
              "a decoded tile or strip of the TIFF");
}

}  // namespace

TiffLayout read_tiff_layout(const TiffFile& file, size_t file_size) {
  const auto height = file.tag<uint32_t>(TIFFTAG_IMAGELENGTH);
  const auto width = file.tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
  require(std::min(height, width) > 0 && std::max(height, width) <= INT32_MAX,
          "the TIFF claims a size of {}x{}", width, height);
  TiffLayout layout{
      .info = {.format = ImageFormat::kTiff,
               .height = static_cast<int>(height),
               .width = static_cast<int>(width),
               .orientation = orientation_from_tag(file.tag<uint16_t>(TIFFTAG_ORIENTATION))}};
  read_samples(file, layout);
  read_colors(file, layout);
  read_blocks(file, layout);
  check_claimed_size(file, layout, file_size);
  return layout;
}

}  // namespace headrace::codecs
