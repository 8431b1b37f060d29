// Random resampling jobs, and what they should give by the definition, in double.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <vector>

#include "core/convert.h"
#include "core/random.h"
#include "kernels/guarded_bytes.h"
#include "kernels/resample/resample.h"

namespace headrace::kernels::resample_test {

using Bytes = std::vector<uint8_t>;

// A job with its input.
struct Case {
  ResampleJob job;
  Bytes input;

  // Runs `kernel` on buffers that touch inaccessible pages, above and then below.
  template <class Kernel>
  Bytes run(const Kernel& kernel) const {
    static GuardedBytes in, out;
    std::array<Bytes, 2> outputs;
    for (const bool at_end : {false, true}) {
      ResampleJob bound = job;
      bound.in.data = std::memcpy(in.take(input.size(), at_end), input.data(), input.size());
      bound.out.data = out.take(job.out.bytes(), at_end);
      kernel(bound);
      outputs[at_end].assign(bound.out.raw().begin(), bound.out.raw().end());
    }
    EXPECT_TRUE(outputs[0] == outputs[1]);
    return outputs[0];
  }

  Bytes run() const { return run(resample); }

  Case unfinished() const {
    Case plain = *this;
    plain.job.out = {nullptr, job.params.shape, job.params.dtype};
    plain.job.finish = CopyParams::identity(job.params.shape);
    return plain;
  }

  // Resamples, and then finishes in a pass of its own.
  Bytes run_unfused() const {
    Bytes result = unfinished().run();
    return run([&](const ResampleJob& bound) {
      copy({{result.data(), job.params.shape, job.params.dtype}, bound.out, job.finish});
    });
  }
};

inline std::vector<double> as_doubles(const Bytes& bytes, DType dtype) {
  std::vector<double> values(bytes.size() / size_of(dtype));
  visit_dtype(dtype, [&]<class T>(T) {
    const auto* typed = reinterpret_cast<const T*>(bytes.data());
    for (size_t i = 0; i < values.size(); i++) values[i] = convert<double>(typed[i]);
  });
  return values;
}

inline double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  EXPECT_EQ(a.size(), b.size());
  double largest = 0;
  for (size_t i = 0; i < std::min(a.size(), b.size()); i++) {
    const double difference = std::abs(a[i] - b[i]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

inline double kernel_at(Interpolation filter, double x) {
  const auto sinc = [](double t) {
    return t == 0 ? 1 : std::sin(t * std::numbers::pi) / (t * std::numbers::pi);
  };
  if (filter == Interpolation::kGaussian) {
    if (x < -1) return 0;
    return x <= 1 ? std::exp(-4 * x * x) : std::exp(-4.0) * std::max(33 - 32 * x, 0.0);
  }
  x = std::abs(x);
  if (filter == Interpolation::kLanczos3) return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  if (filter != Interpolation::kCubic) return std::max(1 - x, 0.0);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

// The weight of each input pixel in output pixel i.
inline std::vector<double> weights_for(const ResampleAxis& axis, int64_t i, int64_t in_size) {
  std::vector<double> weights(in_size);
  const auto at = [&](double j) -> double& {
    return weights[std::clamp<int64_t>(static_cast<int64_t>(j), 0, in_size - 1)];
  };
  const double centre = axis.origin + (static_cast<double>(i) + 0.5) * axis.scale;
  if (axis.filter == Interpolation::kNearest) {
    at(std::floor(centre + 1e-9)) = 1;
    return weights;
  }
  const double stretch = axis.antialias ? std::max(1.0, std::abs(axis.scale)) : 1;
  const double radius = (axis.filter == Interpolation::kGaussian ? 1 : 3) * stretch;
  double total = 0;
  for (int k = 0; k < std::ceil(2 * radius); k++) {
    const double j = std::ceil(centre - 0.5 - radius) + k;
    const double weight = kernel_at(axis.filter, (j + 0.5 - centre) / stretch);
    at(j) += weight;
    total += weight;
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

// Before `finish`; clamped to the result's type but not rounded.
inline std::vector<double> expected_result(const Case& test) {
  const ResampleParams& params = test.job.params;
  std::vector<double> values = as_doubles(test.input, test.job.in.dtype);
  Shape shape = test.job.in.shape;
  for (int axis = 0; axis < shape.rank(); axis++) {
    if (!params.axes[axis].active) continue;
    const int64_t from = shape[axis], to = params.shape[axis], inner = shape.strides()[axis];
    const int64_t outer = shape.volume() / from / inner;
    std::vector<double> next(outer * to * inner);
    for (int64_t i = 0; i < to; i++) {
      const std::vector<double> weights = weights_for(params.axes[axis], i, from);
      for (int64_t j = 0; j < from; j++) {
        for (int64_t n = 0; weights[j] != 0 && n < outer * inner; n++) {
          next[(n / inner * to + i) * inner + n % inner] +=
              weights[j] * values[(n / inner * from + j) * inner + n % inner];
        }
      }
    }
    values = std::move(next);
    shape[axis] = to;
  }
  if (is_integer(params.dtype)) {
    const double top = params.dtype == DType::kUint8   ? 255
                       : params.dtype == DType::kInt16 ? 32767
                                                       : 65535;
    for (double& value : values) {
      value = std::clamp(value, params.dtype == DType::kInt16 ? -32768 : 0.0, top);
    }
  }
  return values;
}

class CaseMaker {
 public:
  explicit CaseMaker(uint64_t seed) : random_(seed, 0) {}

  // The axes from `first` on are resampled to `sizes`, with a random filter and region.
  Case make(const Shape& shape, int first, const Shape& sizes, DType from, DType to) {
    Case test;
    test.job.in = {nullptr, shape, from};
    test.input.resize(test.job.in.bytes());
    if (from == DType::kFloat32) {
      auto* values = reinterpret_cast<float*>(test.input.data());
      std::generate_n(values, shape.volume(), [this] { return 255 * random_.unit_float(); });
    } else {
      for (uint8_t& byte : test.input) byte = static_cast<uint8_t>(random_.bits());
    }
    ResampleParams& params = test.job.params;
    params.shape = shape;
    params.dtype = to;
    for (int i = 0; i < sizes.rank(); i++) {
      const auto extent = static_cast<double>(shape[first + i]);
      double start = 0, end = extent;
      const auto filter = static_cast<Interpolation>(below(6));
      // The Gaussian jumps at its edge, which whole regions often hit exactly.
      if (below(2) == 0 || filter == Interpolation::kGaussian) {
        start = extent * (1.4 * random_.unit_double() - 0.2);
        end = extent * (1.4 * random_.unit_double() - 0.2);
      }
      params.axes[first + i] = {true, start, (end - start) / static_cast<double>(sizes[i]), filter,
                                below(4) != 0};
      params.shape[first + i] = sizes[i];
    }
    return test.unfinished();
  }

  // 8-bit HWC, with widths on both sides of those of vectors and tiles.
  Case image() {
    const auto width = [this] {
      return pick<int64_t>({1, 2, 7, 8, 9, 16, 17, 21, 22, 33, 64, 65, 130, 257, 700});
    };
    const auto height = [this] { return pick<int64_t>({1, 2, 3, 5, 9, 17, 37}); };
    return make({height(), width(), pick<int64_t>({1, 3, 3, 4})}, 0, {height(), width()},
                DType::kUint8, DType::kUint8);
  }

  // Any type, with up to two leading axes, one to three resampled ones, and perhaps channels.
  Case anything(uint64_t kind) {
    Random choices(kind, 1);  // what the jobs of a batch must agree on
    const DType types[] = {DType::kUint8, DType::kUint8, DType::kUint16, DType::kInt16,
                           DType::kFloat32};
    const DType from = types[choices.below(5)], to = choices.below(3) == 0 ? DType::kFloat32 : from;
    const auto leading = static_cast<int>(choices.below(3)),
               active = static_cast<int>(1 + choices.below(3));
    const auto extent = [&] {
      return active == 3 ? 1 + below(9) : pick<int64_t>({1, 2, 5, 16, 17, 35});
    };
    Shape shape, sizes;
    for (int i = 0; i < leading; i++) shape.push_back(1 + below(3));
    for (int i = 0; i < active; i++) shape.push_back(extent()), sizes.push_back(extent());
    if (choices.below(3) != 0) shape.push_back(pick<int64_t>({1, 2, 3, 4, 5, 8, 19}));
    return make(shape, leading, sizes, from, to);
  }

  // Adds random crops and mirrors, and by `kind` a type and a move of the last axis, which may then
  // be normalised and padded.
  Case finished(Case test, uint64_t kind) {
    const int rank = test.job.params.shape.rank();
    CopyParams& finish = test.job.finish;
    Shape shape = test.job.params.shape;
    for (int axis = 0; axis < rank; axis++) {
      if (!test.job.params.axes[axis].active && below(8) != 0) continue;
      const int64_t start = below(2) * below(shape[axis]),
                    extent = shape[axis] - start - below(2) * below(shape[axis] - start);
      finish.axes[axis] = below(2) == 0 ? CopyAxis{axis, start, 1, 0, extent}
                                        : CopyAxis{axis, start + extent - 1, -1, 0, extent};
      shape[axis] = extent + (below(16) == 0 ? 2 : 0);
    }
    finish.channel_axis = rank - 1;
    if (shape[rank - 1] == 3 && below(3) == 0) {
      shape[rank - 1] = 4;
      finish.fill = {1, 2, 3, 4.5};
    }
    if (below(3) != 0) {
      for (int c = 0; c < shape[rank - 1]; c++) {
        finish.scale.push_back(below(2) == 0 ? 0.5f : 2 * random_.unit_float());
        finish.shift.push_back(static_cast<float>(below(100) - 50));
      }
    }
    if (kind % 2 == 1 && rank >= 3) {
      finish.channel_axis = rank - 3;
      for (int axis = rank - 1; axis > rank - 3; axis--) {
        std::swap(finish.axes[axis], finish.axes[axis - 1]);
        std::swap(shape[axis], shape[axis - 1]);
      }
    }
    const DType types[] = {DType::kUint8, DType::kFloat16, DType::kFloat32, DType::kInt16};
    test.job.out = {nullptr, shape, types[kind / 2 % 4]};
    return test;
  }

  int64_t below(int64_t bound) { return static_cast<int64_t>(random_.below(bound)); }

 private:
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }

  Random random_;
};

}  // namespace headrace::kernels::resample_test
