#include "codecs/jpeg/distortion/distortion.h"

#include <algorithm>
#include <vector>

#include "codecs/jpeg/distortion/steps.h"
#include "codecs/jpeg/gpu/pixels.h"

namespace headrace::codecs {
namespace jpeg_distortion {
namespace {

// ITU-T T.81, tables K.1 and K.2. The rest of the second is 99.
// clang-format off
constexpr uint8_t kLumaSteps[8][8] = {
    {16, 11, 10, 16,  24,  40,  51,  61}, {12, 12, 14, 19,  26,  58,  60,  55},
    {14, 13, 16, 24,  40,  57,  69,  56}, {14, 17, 22, 29,  51,  87,  80,  62},
    {18, 22, 37, 56,  68, 109, 103,  77}, {24, 35, 55, 64,  81, 104, 113,  92},
    {49, 64, 78, 87, 103, 121, 120, 101}, {72, 92, 95, 98, 112, 100, 103,  99}};
constexpr uint8_t kChromaSteps[4][4] = {
    {17, 18, 24, 47}, {18, 21, 26, 66}, {24, 26, 56, 99}, {47, 66, 99, 99}};
// clang-format on

jpeg::Plane plane_of(int width, int height, int step) {
  const int right = (width - 1) / step;
  const bool smooth = step == 2 && right >= 2;  // libjpeg does not smooth a narrower plane
  return {0, 0, right, (height - 1) / step, step, step, smooth, smooth};
}

}  // namespace

Quantizers::Quantizers(int quality) : luma(), chroma() {
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  const auto set = [percent](Quantizer& quantizer, int i, int standard) {
    const int step = std::clamp((standard * percent + 50) / 100, 1, 255);
    quantizer.steps[i] = step;
    quantizer.reciprocals[i] = (1 << Quantizer::kShift) / step + 1;  // exact below 4096
  };
  for (int i = 0; i < 64; i++) {
    const int y = i / 8, x = i % 8;
    set(luma, i, kLumaSteps[y][x]);
    set(chroma, i, y < 4 && x < 4 ? kChromaSteps[y][x] : 99);
  }
}

Image::Image(const View& input)
    : in(input.as<const uint8_t>()),
      width(static_cast<int>(input.shape[1])),
      height(static_cast<int>(input.shape[0])),
      luma(plane_of(width, height, 1)),
      chroma(plane_of(width, height, 2)) {}

jpeg_gpu::Job Image::decoding_into(uint8_t* out) const {
  return {.plan = {.planes = {luma, chroma, chroma},
                   .plane_count = 3,
                   .window = {.height = height, .width = width},
                   .type = ImageType::kRgb,
                   .channels = 3},
          .out = out,
          .samples = {plane(0), plane(1), plane(2)}};
}

}  // namespace jpeg_distortion

void distort_as_jpeg(const kernels::Job<JpegQuality>& job) {
  if (job.in.shape.volume() == 0) return;
  const jpeg_distortion::Quantizers quantizers(job.params.quality);
  jpeg_distortion::Image image(job.in);
  image.quantizers = &quantizers;
  if (image.chroma.smooth_x && jpeg_distortion::distort_in_vectors(image, job.out.as<uint8_t>()))
    return;

  std::vector<uint8_t> samples(image.sample_bytes());
  image.samples = samples.data();
  for (uint32_t cell = 0; cell < image.cells(); cell++) image.sample_cell(cell);
  for (int block = 0; block < image.blocks(); block++) image.requantize_block(block);
  const auto decoding = image.decoding_into(job.out.as<uint8_t>());
  for (int y = 0; y < image.height; y++) jpeg_gpu::RowWriter(decoding, y).write(0, 1);
}

}  // namespace headrace::codecs
