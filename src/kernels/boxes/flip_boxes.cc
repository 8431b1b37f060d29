#include "kernels/boxes/flip_boxes.h"

namespace headrace::kernels {

void flip_boxes(const Job<BoxFlip>& job) {
  const BoxFlip flip = job.params;
  const float* in = job.in.as<const float>();
  float* out = job.out.as<float>();
  for (int64_t left = job.in.shape.volume() / 4; left > 0; left--, in += 4, out += 4) {
    float x = in[0], y = in[1], last_x = in[2], last_y = in[3];
    flip.apply(x, y, last_x, last_y);
    out[0] = x, out[1] = y, out[2] = last_x, out[3] = last_y;
  }
}

}  // namespace headrace::kernels
