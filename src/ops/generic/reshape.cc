// Reshape: gives the same data another shape or layout.
#include <cmath>
#include <optional>

#include "op/op.h"

namespace headrace {
namespace {

// Gives the one negative extent, if there is one, the size that keeps the input's volume.
Shape complete(Shape shape, const Tensor& input) {
  const Shape wanted = shape;
  int open = -1;
  for (int axis = 0; axis < shape.rank(); axis++) {
    if (shape[axis] >= 0) continue;
    require(open < 0, "only one extent may be negative, but the new shape is {}", wanted);
    open = axis;
    shape[axis] = 1;
  }
  int64_t known = 1;
  bool overflows = false;
  for (const int64_t extent : shape) overflows |= __builtin_mul_overflow(known, extent, &known);
  if (open >= 0 && known > 0) shape[open] = input.shape.volume() / known;
  require(!overflows && shape.volume() == input.shape.volume(),
          "cannot give shape {} to an input of shape {}, which has {} elements", wanted,
          input.shape, input.shape.volume());
  checked_bytes(shape, input.dtype);  // an empty tensor's strides must not overflow either
  return shape;
}

struct Reshape {
  PerSample<std::vector<int64_t>> shape;
  PerSample<std::vector<float>> rel_shape;
  PerSample<std::vector<int>> src_dims;
  std::optional<Layout> layout;

  static void describe(Schema<Reshape>& s) {
    s.doc("Gives the same data another shape or layout, without copying it.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.schema().shares_inputs = true;
    s.input("data", "Any tensors.");
    s.input("shape_input", "The new shape, in place of `shape`.").on(InputDevice::kHost).optional();
    s.arg(&Reshape::shape, "shape", "The new shape. One negative extent takes what is left.");
    s.arg(&Reshape::rel_shape, "rel_shape",
          "The new extents as multiples of the old. One negative value takes what is left.");
    s.arg(&Reshape::src_dims, "src_dims",
          "For each new axis, the old one whose extent it takes; -1 stands for an extent of 1.");
    s.arg(&Reshape::layout, "layout",
          "The new layout. By default the old one stays if the number of axes does.");
  }

  void init(const Node& node) const {
    const int ways =
        (node.inputs.size() > 1) + shape.given() + (rel_shape.given() || src_dims.given());
    if (ways > 1) {
      fail(ErrorKind::kValue,
           "give the new shape in one way: the second input, `shape`, or `rel_shape` and "
           "`src_dims`");
    }
    if (ways == 0 && !layout) fail(ErrorKind::kValue, "give a new shape or a new layout");
  }

  void run(Sample& sample) const {
    Tensor output = sample.input(0);
    output.shape = complete(wanted_shape(sample), output);
    if (output.rank() != output.layout.size()) output.layout = {};
    if (layout) output.layout = *layout;
    require(output.layout.empty() || output.layout.size() == output.rank(),
            "layout \"{}\" does not fit an output of shape {}", output.layout, output.shape);
    sample.share_output(0, std::move(output));
  }

  Shape wanted_shape(const Sample& sample) const {
    if (sample.num_inputs() > 1) {
      using Extents = ArgTraits<std::vector<int64_t>>;
      return Shape(
          Extents::from_value(read_argument(sample.input(1), Extents::kType, "shape_input")));
    }
    if (shape.given()) return Shape(shape(sample));
    const Shape base = src_dims.given() ? chosen_extents(sample) : sample.input(0).shape;
    return rel_shape.given() ? scaled(base, rel_shape(sample)) : base;
  }

  Shape chosen_extents(const Sample& sample) const {
    const Shape& old = sample.input(0).shape;
    Shape result;
    for (const int axis : src_dims(sample)) {
      require(axis >= -1 && axis < old.rank(), "`src_dims` has {}, but the input has shape {}",
              axis, old);
      result.push_back(axis < 0 ? 1 : old[axis]);
    }
    return result;
  }

  Shape scaled(const Shape& base, const std::vector<float>& factors) const {
    require(!src_dims.given() || std::ssize(factors) == base.rank(),
            "`rel_shape` has {} values, but `src_dims` has {}", factors.size(), base.rank());
    Shape result;
    for (const float factor : factors) {
      const int axis = result.rank();
      require(factor < 0 || axis < base.rank(),
              "`rel_shape` has {} values for shape {}; `src_dims` can add axes", factors.size(),
              base);
      const double extent = factor < 0 ? -1 : std::round(factor * static_cast<float>(base[axis]));
      require(extent < 0x1p62, "`rel_shape` has {}, which is out of range", factor);
      result.push_back(static_cast<int64_t>(extent));
    }
    return result;
  }
};

const auto registered = register_op<Reshape>("Reshape");

}  // namespace
}  // namespace headrace
