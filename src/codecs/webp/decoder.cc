#include "codecs/webp/decoder.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>
#include <new>

#include "codecs/common/bytes.h"
#include "codecs/common/window_writer.h"
#include "core/pool.h"

namespace headrace::codecs {
namespace {

struct WebpFile {
  ImageInfo info;
  Bytes frame;   // the coded first frame
  Window place;  // of that frame, which in an animation may not cover the image
};

WebpFile read_container(Bytes file) {
  const uint64_t claimed = 8 + read_number(file, 4, 4);
  require(claimed <= file.size(), "the WebP is cut short: it claims {} bytes and has {}", claimed,
          file.size());
  const WebPData data{file.data(), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> parts(WebPDemux(&data),
                                                                       WebPDemuxDelete);
  // Iterators own nothing, and point into the file.
  WebPIterator frame;
  require(parts != nullptr && WebPDemuxGetFrame(parts.get(), 1, &frame) != 0,
          "the WebP is damaged: its header is invalid");
  const auto feature = [&](WebPFormatFeature which) {
    return static_cast<int>(WebPDemuxGetI(parts.get(), which));
  };
  const bool has_alpha = frame.has_alpha != 0 || (feature(WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0;
  WebpFile webp{.info = {ImageFormat::kWebp, feature(WEBP_FF_CANVAS_HEIGHT),
                         feature(WEBP_FF_CANVAS_WIDTH), has_alpha ? 4 : 3},
                .frame = {frame.fragment.bytes, frame.fragment.size},
                .place = {frame.y_offset, frame.x_offset, frame.height, frame.width}};
  if (WebPChunkIterator exif; WebPDemuxGetChunk(parts.get(), "EXIF", 1, &exif) != 0) {
    webp.info.orientation = read_exif_orientation({exif.chunk.bytes, exif.chunk.size});
  }
  return webp;
}

// The part of the frame to decode, in the frame's own pixels; it may be empty. libwebp starts a
// crop on an even pixel, and smooths chroma as if the crop's sides were the image's.
Window crop_for(const Window& window, const Window& place) {
  constexpr int kMargin = 2;
  const int y = window.y - place.y, x = window.x - place.x;
  const int top = std::max(y - kMargin, 0) & ~1, left = std::max(x - kMargin, 0) & ~1;
  return {top, left, std::min(y + window.height + kMargin, place.height) - top,
          std::min(x + window.width + kMargin, place.width) - left};
}

void decode_crop(Bytes frame, const Window& crop, int channels, std::span<uint8_t> pixels) {
  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0)
    fail(ErrorKind::kInternal, "libwebp has another version");
  config.options.use_cropping = 1;
  config.options.crop_top = crop.y;
  config.options.crop_left = crop.x;
  config.options.crop_height = crop.height;
  config.options.crop_width = crop.width;
  config.output.colorspace = channels == 4 ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {pixels.data(), crop.width * channels, pixels.size()};
  const VP8StatusCode status = WebPDecode(frame.data(), frame.size(), &config);
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  require(status == VP8_STATUS_OK, "the WebP is damaged: its pixel data is invalid or cut short");
}

}  // namespace

ImageInfo probe_webp(Bytes file) { return read_container(file).info; }

void decode_webp(Bytes file, const DecodeParams& params, uint8_t* out) {
  const WebpFile webp = read_container(file);
  check_window(params, webp.info.height, webp.info.width);
  const int channels = params.type == ImageType::kAny ? webp.info.channels : 3;
  WindowWriter<uint8_t> writer(params, Colors::kRgb, channels, out);

  if (webp.place.height != webp.info.height || webp.place.width != webp.info.width) {
    const std::vector<uint8_t> clear(static_cast<size_t>(webp.info.width) * channels);
    for (int y = 0; y < webp.info.height; ++y) writer.write(y, 0, webp.info.width, clear.data());
  }
  const Window crop = crop_for(params.window, webp.place);
  if (crop.height <= 0 || crop.width <= 0) return;

  const size_t pitch = static_cast<size_t>(crop.width) * channels;
  const Array<uint8_t> pixels = scratch<uint8_t>(pitch * crop.height);
  decode_crop(webp.frame, crop, channels, {pixels.data(), pitch * crop.height});
  for (int y = 0; y < crop.height; ++y) {
    writer.write(webp.place.y + crop.y + y, webp.place.x + crop.x, crop.width,
                 pixels.data() + y * pitch);
  }
}

}  // namespace headrace::codecs
