#include "kernels/resample/pillow.h"

#include "core/error.h"
#include "core/pool.h"

namespace headrace::kernels::resampling {
namespace {

int first_active_axis(const ResampleParams& params) {
  return static_cast<int>(std::ranges::find(params.axes, true, &ResampleAxis::active) -
                          params.axes.begin());
}

}  // namespace

PillowAxis::PillowAxis(const ResampleAxis& axis, int64_t out_size)
    : is_mirrored_(axis.scale < 0),
      whole_size_(static_cast<int>(axis.pillow_size)),
      out_size_(static_cast<int>(out_size)),
      scale_(std::abs(axis.scale)) {
  region_size_ = static_cast<int>(std::lround(scale_ * whole_size_));
  region_start_ = static_cast<int>(std::lround(axis.origin) - axis.first_input) -
                  (is_mirrored_ ? region_size_ : 0);
  first_ = static_cast<int>(is_mirrored_ ? whole_size_ - axis.first_output - out_size
                                         : axis.first_output);
  filter_ = region_size_ == whole_size_ ? Interpolation::kNearest : axis.filter;

  // Nearest reaches a pixel to each side, since its sum strays from the centres.
  const bool nearest = filter_ == Interpolation::kNearest;
  const double stretch = nearest ? 1 : std::max(scale_, 1.0);
  support_ = stretch * (nearest ? 1 : unstretched_radius(filter_));
  inverse_stretch_ = 1 / stretch;
  pitch_ = (static_cast<int>(2 * support_) + 2 + 3) / 4 * 4;
  span_ = {reach(first_).begin, reach(first_ + out_size_ - 1).end};
}

PillowPlan::PillowPlan(const ResampleJob& job) : PillowPlan(job, first_active_axis(job.params)) {}

PillowPlan::PillowPlan(const ResampleJob& job, int y_axis)
    : axes_{PillowAxis(job.params.axes[y_axis], job.params.shape[y_axis]),
            PillowAxis(job.params.axes[y_axis + 1], job.params.shape[y_axis + 1])},
      in_(job.in.as<uint8_t>()),
      in_height_(job.in.shape[y_axis]),
      in_width_(job.in.shape[y_axis + 1]),
      chooses_order_(job.params.axes[y_axis].pillow_chooses_order) {
  for (int axis = 0; axis < y_axis; axis++) planes_ *= job.in.shape[axis];
  const int64_t channels = job.in.shape.strides()[y_axis + 1];
  const int64_t height = std::max(axes_[0].span().size(), axes_[0].out_size());
  const int64_t width = std::max(axes_[1].span().size(), axes_[1].out_size());
  require(channels <= INT32_MAX / (height * width),
          "an image of {}x{}x{} is too large to resize as Pillow does", height, width, channels);
  channels_ = static_cast<int>(channels);
}

bool PillowPlan::rows_come_first() const {
  return chooses_order_ && axes_[0].shrinkage() > std::max(2 * axes_[1].shrinkage(), 0);
}

int64_t PillowPlan::bytes_between() const {
  const auto& [y, x] = axes_;
  return int64_t{channels_} *
         (rows_come_first() ? y.out_size() * x.span().size() : y.span().size() * x.out_size());
}

std::array<PillowPass, 2> PillowPlan::passes(int64_t plane, const Memory& memory) const {
  const auto& [y, x] = axes_;
  const auto along_y = [&](const uint8_t* in, int64_t row_stride, int width, uint8_t* out) {
    const PillowAxis& axis = axes_[0];
    return PillowPass{in,
                      out,
                      memory.windows[0],
                      memory.weights[0],
                      axis.pitch(),
                      1,
                      axis.span().size(),
                      axis.out_size(),
                      width * channels_,
                      0,
                      row_stride};
  };
  const auto along_x = [&](const uint8_t* in, int64_t row_stride, int height, uint8_t* out) {
    const PillowAxis& axis = axes_[1];
    return PillowPass{in,           out,        memory.windows[1],  memory.weights[1],
                      axis.pitch(), height,     axis.span().size(), axis.out_size(),
                      channels_,    row_stride, channels_};
  };
  const int64_t stride = in_width_ * channels_;
  const uint8_t* in =
      in_ + (plane * in_height_ + y.span().begin) * stride + int64_t{x.span().begin} * channels_;
  uint8_t* out = memory.result + plane * y.out_size() * x.out_size() * channels_;
  if (rows_come_first()) {
    return {along_y(in, stride, x.span().size(), memory.between),
            along_x(memory.between, x.span().size() * channels_, y.out_size(), out)};
  }
  return {along_x(in, stride, y.span().size(), memory.between),
          along_y(memory.between, x.out_size() * channels_, x.out_size(), out)};
}

bool is_like_pillow(const ResampleParams& params) {
  return std::ranges::any_of(params.axes, [](const auto& axis) { return axis.pillow_size > 0; });
}

void resample_like_pillow(const ResampleJob& job, void* result) {
  const PillowPlan plan(job);
  const auto between = scratch<uint8_t>(plan.bytes_between());
  PillowPlan::Memory memory{.between = between.data(), .result = static_cast<uint8_t*>(result)};
  std::array<Array<PillowWindow>, 2> windows;
  std::array<Array<int32_t>, 2> weights;
  for (int i = 0; i < 2; i++) {
    const PillowAxis& axis = plan.axis(i);
    windows[i] = scratch<PillowWindow>(axis.out_size());
    weights[i] = scratch<int32_t>(int64_t{axis.out_size()} * axis.pitch());
    memory.windows[i] = windows[i].data();
    memory.weights[i] = weights[i].data();
    axis.tabulate(0, 1, memory.windows[i], memory.weights[i]);
  }
  for (int64_t plane = 0; plane < plan.planes(); plane++) {
    for (const PillowPass& pass : plan.passes(plane, memory)) run_pillow_pass(pass);
  }
}

}  // namespace headrace::kernels::resampling
