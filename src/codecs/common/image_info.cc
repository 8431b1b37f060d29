#include "codecs/common/image_info.h"

#include "core/error.h"

namespace headrace::codecs {

int output_channels(const ImageInfo& info, ImageType type) {
  return type == ImageType::kAny ? info.channels : type == ImageType::kGray ? 1 : 3;
}

void check_window(const DecodeParams& params, int height, int width) {
  if (params.info.height != height || params.info.width != width) {
    fail("the image is {}x{}, but was first read as {}x{}", width, height, params.info.width,
         params.info.height);
  }
  const Window& window = params.window;
  require(window.y >= 0 && window.height > 0 && window.height <= height - window.y &&
              window.x >= 0 && window.width > 0 && window.width <= width - window.x,
          "a {}x{} window at x={}, y={} does not fit a {}x{} image", window.width, window.height,
          window.x, window.y, width, height);
}

}  // namespace headrace::codecs
