// The fast path's arithmetic in plain loops, for other processors and for tiny outputs.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/convert.h"
#include "core/pool.h"
#include "kernels/resample/plan.h"

namespace headrace::kernels::resampling {
namespace {

void store(const ImageJob& job, int64_t index, int channel, int level) {
  auto value = static_cast<float>(std::clamp(level, 0, 255));
  if (job.converts) value = std::fma(value, job.scale[channel], job.shift[channel]);
  if (job.dtype == DType::kFloat32) {
    static_cast<float*>(job.out)[index] = value;
  } else if (job.dtype == DType::kFloat16) {
    static_cast<Half*>(job.out)[index] = convert<Half>(value);
  } else {
    static_cast<uint8_t*>(job.out)[index] = convert<uint8_t>(value);
  }
}

void blend_rows(const ImageJob& job, int64_t plane, int y, int16_t* out) {
  std::array<int16_t, ImageJob::kMaxTaps> weights{};
  job.y.write_weights(y, weights.data(), 1);
  const AxisFilter::Span span = job.x.span();
  const int64_t stride = int64_t{job.x.in_size} * job.channels;
  const uint8_t* in =
      job.in + (plane * job.y.in_size + job.y.window_start(y)) * stride + span.begin * job.channels;
  for (int i = 0; i < span.size() * job.channels; i++) {
    int sum = ImageJob::kFirstRounding;
    for (int k = 0; k < job.y.window(); k++) sum += weights[k] * in[k * stride + i];
    out[i] = static_cast<int16_t>(sum >> ImageJob::kFirstShift);
  }
}

}  // namespace

void resample_image_plainly(const ImageJob& job) {
  const int64_t height = job.y.out_size, width = job.x.out_size, taps = job.x.window();
  const int64_t pixel_stride = job.planar ? 1 : job.out_channels;
  const int64_t channel_stride = job.planar ? height * width : 1;
  const AxisFilter::Span span = job.x.span();
  const auto blended = scratch<int16_t>(span.size() * job.channels);
  const auto weights = scratch<int16_t>(width * taps);
  for (int x = 0; x < width; x++) job.x.write_weights(x, &weights[x * taps], 1);

  for (int64_t plane = 0; plane < job.planes; plane++) {
    const int64_t plane_start = plane * height * width * job.out_channels;
    for (int y = 0; y < height; y++) {
      blend_rows(job, plane, y, blended.data());
      for (int x = 0; x < width; x++) {
        const int16_t* values = &blended[(job.x.window_start(x) - span.begin) * job.channels];
        for (int c = 0; c < job.out_channels; c++) {
          int sum = ImageJob::kSecondRounding;
          for (int k = 0; k < taps && c < job.channels; k++) {
            sum += weights[x * taps + k] * values[k * job.channels + c];
          }
          store(job, plane_start + (y * width + x) * pixel_stride + c * channel_stride, c,
                sum >> ImageJob::kSecondShift);
        }
      }
    }
  }
}

}  // namespace headrace::kernels::resampling
