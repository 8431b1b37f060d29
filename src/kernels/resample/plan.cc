// The geometry of resampling: nothing here touches pixels.
#include "kernels/resample/plan.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/error.h"
#include "kernels/resample/pillow.h"

namespace headrace::kernels {
namespace resampling {
namespace {

// Keeps every position, and every offset within a row, inside 32 bits.
constexpr int64_t kMaxExtent = int64_t{1} << 28;

// Rounds up, so that a centre that lies exactly between two pixels does not slip to the lower.
int64_t to_fixed(double position) {
  const double scaled = position * AxisFilter::kOne;
  const auto truncated = static_cast<int64_t>(scaled);
  return truncated + (static_cast<double>(truncated) < scaled ? 1 : 0);
}

Interpolation simplest_filter(const ResampleAxis& axis) {
  // All but the Gaussian pass through the input's values.
  const bool on_grid = std::abs(axis.scale) == 1 && axis.origin == std::floor(axis.origin);
  if (on_grid && axis.filter != Interpolation::kGaussian) return Interpolation::kNearest;
  return axis.filter == Interpolation::kTriangular ? Interpolation::kLinear : axis.filter;
}

AxisFilter make_filter(const ResampleAxis& axis, int64_t in_size, int64_t out_size) {
  const double reach = std::abs(axis.scale) * static_cast<double>(axis.first_output + out_size);
  require(in_size > 0 && std::max(in_size, out_size) <= kMaxExtent &&
              std::abs(axis.origin) <= kMaxExtent && reach <= kMaxExtent,
          "cannot resample an axis of {} pixels to {}, from position {} in steps of {}", in_size,
          out_size, axis.origin, axis.scale);

  AxisFilter filter;
  filter.in_size = static_cast<int>(in_size);
  filter.out_size = static_cast<int>(out_size);
  if (!axis.active) return filter;

  filter.kind = simplest_filter(axis);
  const bool nearest = filter.kind == Interpolation::kNearest;
  const double stretch = axis.antialias && !nearest ? std::max(std::abs(axis.scale), 1.0) : 1;
  const double radius = stretch * unstretched_radius(filter.kind);
  filter.radius = static_cast<float>(radius);
  filter.inverse_stretch = static_cast<float>(1 / stretch);
  filter.taps = static_cast<int>(std::ceil(2 * radius));
  filter.step = to_fixed(axis.scale);
  // Input pixel j is centred on j + 0.5. Nearest gives a tie to the upper pixel.
  filter.start = to_fixed(axis.origin + 0.5 * axis.scale - 0.5 - radius) + (nearest ? 1 : 0) +
                 axis.first_output * filter.step - axis.first_input * AxisFilter::kOne;
  return filter;
}

bool has_no_padding(const CopyAxis& axis, int64_t extent) {
  return axis.begin <= 0 && axis.end >= extent;
}

bool keeps_order(const CopyAxis& axis) { return axis.start == 0 && axis.step == 1; }

// The filter for the outputs that `axis` picks.
void select(AxisFilter& filter, const CopyAxis& axis, int64_t extent) {
  filter.start += axis.start * filter.step;
  if (extent > 1) filter.step *= axis.step;
  filter.out_size = static_cast<int>(extent);
}

float value_for(const std::vector<float>& values, int channel, float fallback) {
  return values.empty() ? fallback : values[values.size() == 1 ? 0 : channel];
}

}  // namespace

int64_t Plan::in_stride(int axis) const {
  int64_t stride = channels;
  for (int inner = axis + 1; inner < num_axes; inner++) stride *= axes[inner].in_size;
  return stride;
}

int64_t Plan::out_stride(int axis) const {
  int64_t stride = channels;
  for (int inner = axis + 1; inner < num_axes; inner++) stride *= axes[inner].out_size;
  return stride;
}

int64_t Plan::span_offset(int axis) const {
  return axis < num_axes ? axes[axis].span().begin * in_stride(axis) : 0;
}

int64_t Plan::slice_size(int axis) const {
  return axis + 1 < num_axes ? axes[axis + 1].span().size() * in_stride(axis + 1) : channels;
}

Plan make_plan(const ResampleJob& job) {
  const ResampleParams& params = job.params;
  check_resample_types(job.in.dtype, params.dtype);
  int begin = 0, end = job.in.rank();
  while (begin < end && !params.axes[begin].active) begin++;
  while (begin < end && !params.axes[end - 1].active) end--;

  Plan plan;
  plan.in_dtype = job.in.dtype;
  plan.out_dtype = params.dtype;
  plan.num_axes = std::max(0, 2 - (end - begin));  // default filters have one pixel, and keep it
  for (int axis = 0; axis < job.in.rank(); axis++) {
    if (axis < begin) {
      plan.planes *= job.in.shape[axis];
    } else if (axis < end) {
      plan.axes[plan.num_axes++] =
          make_filter(params.axes[axis], job.in.shape[axis], params.shape[axis]);
    } else {
      plan.channels *= job.in.shape[axis];
    }
  }
  return plan;
}

std::optional<ImageJob> as_image_job(const Plan& plan, const View& in) {
  if (plan.in_dtype != DType::kUint8 || plan.out_dtype != DType::kUint8 || plan.num_axes != 2 ||
      plan.channels == 2 || plan.channels > ImageJob::kMaxChannels ||
      std::max(plan.axes[0].taps, plan.axes[1].taps) > ImageJob::kMaxTaps) {
    return std::nullopt;
  }
  const auto channels = static_cast<int>(plan.channels);
  return ImageJob{
      in.as<const uint8_t>(), nullptr, plan.axes[0], plan.axes[1], plan.planes, channels, channels};
}

bool fuse_finish(ImageJob& image, const ResampleJob& job) {
  const CopyParams& finish = job.finish;
  const Shape& shape = job.out.shape;
  const DType dtype = job.out.dtype;
  if (dtype != DType::kUint8 && dtype != DType::kFloat16 && dtype != DType::kFloat32) return false;

  // The result must be ...HWC or ...HW, and the output ...HWC, ...CHW or ...HW.
  const int rank = shape.rank();
  if (rank < 2 || rank != job.params.shape.rank()) return false;
  const bool has_channels = !job.params.axes[rank - 1].active;
  const int leading = rank - (has_channels ? 3 : 2);
  if (leading < 0 || !job.params.axes[leading].active || !job.params.axes[leading + 1].active) {
    return false;
  }
  for (int axis = 0; axis < leading; axis++) {
    const CopyAxis& plane = finish.axes[axis];
    if (plane.source != axis || !keeps_order(plane) || !has_no_padding(plane, shape[axis]) ||
        shape[axis] != job.params.shape[axis]) {
      return false;
    }
  }
  const bool planar = has_channels && finish.axes[leading].source == rank - 1;
  const int y = leading + (planar ? 1 : 0), x = y + 1;
  if (finish.axes[y].source != leading || !has_no_padding(finish.axes[y], shape[y]) ||
      finish.axes[x].source != leading + 1 || !has_no_padding(finish.axes[x], shape[x])) {
    return false;
  }

  const int channel_axis = !has_channels ? -1 : planar ? leading : rank - 1;
  const bool by_channel =
      std::max({finish.scale.size(), finish.shift.size(), finish.fill.size()}) > 1;
  if (by_channel && finish.channel_axis != channel_axis) return false;
  if (has_channels) {
    const CopyAxis& axis = finish.axes[channel_axis];
    const bool pads_to_four = image.channels == 3 && shape[channel_axis] == 4;
    if (!keeps_order(axis) || !has_no_padding(axis, image.channels) ||
        (shape[channel_axis] != image.channels && !pads_to_four)) {
      return false;
    }
    image.out_channels = static_cast<int>(shape[channel_axis]);
  }

  select(image.y, finish.axes[y], shape[y]);
  select(image.x, finish.axes[x], shape[x]);
  image.out = job.out.data;
  image.planar = planar;
  image.dtype = dtype;
  image.converts = dtype != DType::kUint8 || image.out_channels != image.channels ||
                   !finish.scale.empty() || !finish.shift.empty();
  for (int c = 0; c < image.out_channels; c++) {
    const bool padding = c >= image.channels;
    image.scale[c] = padding ? 0 : value_for(finish.scale, c, 1);
    image.shift[c] = value_for(padding ? finish.fill : finish.shift, c, 0);
  }
  return true;
}

std::optional<ImageJob> as_finished_image_job(const ResampleJob& job) {
  const bool is_empty = job.out.shape.volume() == 0 || job.params.shape.volume() == 0;
  if (is_empty || is_like_pillow(job.params)) return std::nullopt;
  std::optional<ImageJob> image = as_image_job(make_plan(job), job.in);
  return image && fuse_finish(*image, job) ? image : std::nullopt;
}

CopyJob finishing_copy(const ResampleJob& job, void* data) {
  return {{data, job.params.shape, job.params.dtype, job.in.layout}, job.out, job.finish};
}

}  // namespace resampling

void check_resample_types(DType in, DType out) {
  require(
      in == DType::kUint8 || in == DType::kUint16 || in == DType::kInt16 || in == DType::kFloat32,
      "the input must be uint8, uint16, int16 or float32, and is {}", in);
  require(out == in || out == DType::kFloat32,
          "`dtype` must be float32 or the input's type, {}, and is {}", in, out);
}

Shape narrow_output(ResampleParams& params, const Box& wanted) {
  Shape start = Shape::filled(params.shape.rank(), 0);
  for (int axis = 0; axis < start.rank(); axis++) {
    if (!params.axes[axis].active) continue;
    start[axis] = wanted.start[axis];
    params.axes[axis].first_output += wanted.start[axis];
    params.shape[axis] = wanted.extent[axis];
  }
  return start;
}

Box narrow_input(ResampleParams& params, const Shape& shape) {
  Box box{Shape::filled(shape.rank(), 0), shape};
  if (params.shape.volume() == 0) return box;
  for (int axis = 0; axis < shape.rank(); axis++) {
    if (!params.axes[axis].active) continue;
    const ResampleAxis& along = params.axes[axis];
    const auto span = along.pillow_size > 0
                          ? resampling::PillowAxis(along, params.shape[axis]).span()
                          : resampling::make_filter(along, shape[axis], params.shape[axis]).span();
    box.start[axis] = span.begin;
    box.extent[axis] = span.size();
    params.axes[axis].first_input += span.begin;
  }
  return box;
}

}  // namespace headrace::kernels
