// Full, Zeros and Ones, and their forms that take the shape of another tensor.
#include <array>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/fill_values.h"

namespace headrace::arrays {
namespace {

using kernels::Collage;

constexpr const char* kFullShapeDoc = "Shape of the output; by default a scalar.";

Shape shape_or_scalar(const PerSample<std::vector<int64_t>>& shape, const Sample& sample) {
  return shape.given() ? Shape(shape(sample)) : Shape();
}

Collage plan_full(Sample& sample, const Shape& shape, DType dtype, const View& values) {
  sample.set_output(0, shape, dtype);
  for (int back = 1; back <= values.rank(); back++) {
    const int64_t extent = values.shape[values.rank() - back];
    require(extent == 1 || (back <= shape.rank() && extent == shape[shape.rank() - back]),
            "`fill_value` has shape {}, which does not broadcast to {}", values.shape, shape);
  }
  Collage collage;
  collage.background = {std::vector<uint8_t>(checked_bytes(values.shape, dtype)), values.shape};
  kernels::copy({values,
                 {collage.background.bytes.data(), values.shape, dtype},
                 kernels::CopyParams::identity(values.shape)});
  return collage;
}

Collage plan_uniform(Sample& sample, const Shape& shape, DType dtype, float value) {
  sample.set_output(0, shape, dtype);
  return {.background = background_of({&value, 1}, sample.output(0), -1)};
}

void describe_model(SchemaBase& s) {
  s.input("data_like", "Tensors of the wanted shape and type, on either device.")
      .on(InputDevice::kAny);
}

void describe_fill_value(SchemaBase& s) {
  s.input("fill_value", "A number, or a tensor that broadcasts to the output as in NumPy.")
      .on(InputDevice::kHost);
}

struct Full {
  PerSample<std::vector<int64_t>> shape;

  static void describe(Schema<Full>& s) {
    s.doc("Makes tensors that repeat a value, and have its type.");
    describe_fill_value(s);
    s.arg(&Full::shape, "shape", kFullShapeDoc);
  }

  Collage plan(Sample& sample) const {
    const Tensor& values = sample.input(0);
    return plan_full(sample, shape_or_scalar(shape, sample), values.dtype, values);
  }
};

struct FullLike {
  static void describe(Schema<FullLike>& s) {
    s.doc("Makes tensors that repeat a value, with the shape and type of others.");
    describe_model(s);
    describe_fill_value(s);
  }

  Collage plan(Sample& sample) const {
    return plan_full(sample, sample.input(0).shape, sample.input(0).dtype, sample.input(1));
  }
};

template <int kValue>
struct AllOf {
  PerSample<std::vector<int64_t>> shape;
  DType dtype = DType::kInt32;

  static void describe(Schema<AllOf>& s) {
    s.doc(kValue == 0 ? "Makes tensors of zeros." : "Makes tensors of ones.");
    s.arg(&AllOf::shape, "shape", kFullShapeDoc);
    s.arg(&AllOf::dtype, "dtype", DType::kInt32, "Type of the output.");
  }

  Collage plan(Sample& sample) const {
    return plan_uniform(sample, shape_or_scalar(shape, sample), dtype, kValue);
  }
};

template <int kValue>
struct AllOfLike {
  DType dtype = DType::kNone;

  static void describe(Schema<AllOfLike>& s) {
    s.doc(kValue == 0 ? "Makes tensors of zeros, with the shape of others."
                      : "Makes tensors of ones, with the shape of others.");
    describe_model(s);
    s.arg(&AllOfLike::dtype, "dtype", DType::kNone, "Type of the output; by default the input's.");
  }

  Collage plan(Sample& sample) const {
    const Tensor& model = sample.input(0);
    return plan_uniform(sample, model.shape, dtype == DType::kNone ? model.dtype : dtype, kValue);
  }
};

template <class Op>
Registered register_filler(const char* name) {
  return register_op<Op>(name, kernels::assemble, kernels::assemble_batch);
}

const auto registered =
    std::array{register_filler<Full>("Full"),      register_filler<FullLike>("FullLike"),
               register_filler<AllOf<0>>("Zeros"), register_filler<AllOfLike<0>>("ZerosLike"),
               register_filler<AllOf<1>>("Ones"),  register_filler<AllOfLike<1>>("OnesLike")};

}  // namespace
}  // namespace headrace::arrays
