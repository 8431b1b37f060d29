#include "ops/tensor/new_shape.h"

#include <cmath>

#include "op/per_sample.h"

namespace headrace {
namespace {

// Gives the one negative extent, if there is one, the size that keeps the input's bytes.
Shape complete(Shape shape, const Tensor& input, DType dtype) {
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
  require(input.bytes() % size_of(dtype) == 0, "the input's {} bytes are no whole number of {}",
          input.bytes(), dtype);
  const auto volume = static_cast<int64_t>(input.bytes() / size_of(dtype));
  if (open >= 0 && known > 0) shape[open] = volume / known;
  require(!overflows && shape.volume() == volume,
          "cannot give shape {} to an input of shape {}, which has {} elements{}", wanted,
          input.shape, volume, dtype == input.dtype ? "" : " of the new type");
  checked_bytes(shape, dtype);  // an empty tensor's strides must not overflow either
  return shape;
}

// Makes the last axis count elements of `dtype`.
Shape recount(Shape shape, const Tensor& input, DType dtype) {
  const auto from = static_cast<int64_t>(size_of(input.dtype));
  const auto to = static_cast<int64_t>(size_of(dtype));
  if (from == to) return shape;
  if (shape.rank() == 0) shape.push_back(1);
  int64_t& last = shape[shape.rank() - 1];
  require(last * from % to == 0, "the last axis has {} bytes, which are no whole number of {}",
          last * from, dtype);
  last = last * from / to;
  return shape;
}

}  // namespace

void NewShape::describe(Schema<NewShape>& s) {
  s.schema().shares_inputs = true;
  s.input("data", "Any tensors.");
  s.input("shape_input", "The new shape, in place of `shape`.").on(InputDevice::kHost).optional();
  s.arg(&NewShape::shape_, "shape", "The new shape. One negative extent takes what is left.");
  s.arg(&NewShape::rel_shape_, "rel_shape",
        "The new extents as multiples of the old. One negative value takes what is left.");
  s.arg(&NewShape::src_dims_, "src_dims",
        "For each new axis, the old one whose extent it takes; -1 stands for an extent of 1.");
  s.arg(&NewShape::layout_, "layout",
        "The new layout. By default the old one stays if the number of axes does.");
  s.init(&NewShape::init);
}

void NewShape::init(const Node& node) {
  const int ways =
      (node.inputs.size() > 1) + shape_.given() + (rel_shape_.given() || src_dims_.given());
  if (ways > 1) {
    fail(ErrorKind::kValue,
         "give the new shape in one way: the second input, `shape`, or `rel_shape` and "
         "`src_dims`");
  }
  is_given_ = ways > 0 || layout_;
}

Tensor NewShape::apply(const Sample& sample, DType dtype) const {
  Tensor output = sample.input(0);
  const Shape wanted = wanted_shape(sample);
  const bool counts_new_elements = sample.num_inputs() > 1 || shape_.given() || rel_shape_.given();
  output.shape =
      complete(counts_new_elements ? wanted : recount(wanted, output, dtype), output, dtype);
  output.dtype = dtype;
  output.is_text = false;
  if (output.rank() != output.layout.size()) output.layout = {};
  if (layout_) output.layout = *layout_;
  require(output.layout.empty() || output.layout.size() == output.rank(),
          "layout \"{}\" does not fit an output of shape {}", output.layout, output.shape);
  return output;
}

Shape NewShape::wanted_shape(const Sample& sample) const {
  if (sample.num_inputs() > 1) {
    return Shape(read_as<std::vector<int64_t>>(sample.input(1), "shape_input"));
  }
  if (shape_.given()) return Shape(shape_(sample));
  const Shape base = src_dims_.given() ? chosen_extents(sample) : sample.input(0).shape;
  return rel_shape_.given() ? scaled(base, rel_shape_(sample)) : base;
}

Shape NewShape::chosen_extents(const Sample& sample) const {
  const Shape& old = sample.input(0).shape;
  Shape result;
  for (const int axis : src_dims_(sample)) {
    require(axis >= -1 && axis < old.rank(), "`src_dims` has {}, but the input has shape {}", axis,
            old);
    result.push_back(axis < 0 ? 1 : old[axis]);
  }
  return result;
}

Shape NewShape::scaled(const Shape& base, const std::vector<float>& factors) const {
  require(!src_dims_.given() || std::ssize(factors) == base.rank(),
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

}  // namespace headrace
