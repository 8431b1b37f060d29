#include "kernels/warp/task.h"

#include <cstring>

#include "core/convert.h"

namespace headrace::kernels::warping {
namespace {

Extents extents_of(const View& view) {
  const auto extent = [&](int axis) { return static_cast<int>(view.shape[axis]); };
  return view.rank() == 4 ? Extents{extent(2), extent(1), extent(0)}
                          : Extents{extent(1), extent(0), 1};
}

Method choose_method(const WarpJob& job, int64_t channels) {
  if (job.params.filter == Interpolation::kNearest) return Method::kMove;
  if (job.params.filter == Interpolation::kCubic) return Method::kCubic;
  const bool bytes = job.in.dtype == DType::kUint8 && job.out.dtype == DType::kUint8;
  return bytes && job.in.rank() < 4 && channels <= 4 && channels != 2 ? Method::kBlendBytes
                                                                      : Method::kLinear;
}

// The fill as the output's type can hold it, and then in the type that is sampled.
std::vector<uint8_t> fill_pixel(const WarpJob& job, int64_t channels, DType sampled) {
  const std::vector<float>& values = job.params.fill;
  const size_t size = size_of(sampled);
  std::vector<uint8_t> pixel((channels * size + 3) / 4 * 4);
  if (values.empty()) return pixel;
  visit_dtype(job.out.dtype, [&]<class Out>(Out) {
    for (int64_t c = 0; c < channels; c++) {
      const Out value = convert<Out>(values[values.size() == 1 ? 0 : c]);
      const auto as_float = convert<float>(value);
      const void* bytes = &as_float;
      if (sampled == job.out.dtype) bytes = &value;
      std::memcpy(&pixel[c * size], bytes, size);
    }
  });
  return pixel;
}

}  // namespace

Stages make_stages(const WarpJob& job, const std::function<void*(size_t)>& allocate) {
  const int64_t channels = job.in.rank() == 2 ? 1 : job.in.shape[job.in.rank() - 1];
  const Method method = choose_method(job, channels);
  const bool floats = method == Method::kLinear || method == Method::kCubic;
  const DType sampled = floats ? DType::kFloat32 : job.out.dtype;
  const auto as_sampled = [&](View view) {
    if (view.dtype != sampled) {
      view.dtype = sampled;
      view.data = allocate(view.bytes());
    }
    return view;
  };
  const View in = as_sampled(job.in), out = as_sampled(job.out);

  Stages stages{.task = {in.as<uint8_t>(), out.as<uint8_t>(), nullptr, extents_of(in),
                         extents_of(out), static_cast<int>(channels * size_of(sampled)),
                         in.rank() == 4, method, job.params.border, job.params.map},
                .fill = fill_pixel(job, channels, sampled)};
  if (job.in.dtype != sampled) stages.before = {job.in, in, CopyParams::identity(in.shape)};
  if (job.out.dtype != sampled) stages.after = {out, job.out, CopyParams::identity(out.shape)};
  return stages;
}

}  // namespace headrace::kernels::warping
