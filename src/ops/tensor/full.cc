// Full, Zeros and Ones, and their forms that take the shape of another tensor.
#include <array>
#include <optional>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/fill_values.h"

namespace headrace::arrays {
namespace {

using kernels::Collage;

// An output whose shape is an argument.
struct GivenShape {
  PerSample<std::vector<int64_t>> shape;
  std::optional<Layout> layout;

  static void describe(Schema<GivenShape>& s) {
    s.arg(&GivenShape::shape, "shape", "Shape of the output; by default a scalar.");
    s.arg(&GivenShape::layout, "layout", "A letter for each axis of the output.");
  }

  void declare(Sample& sample, DType dtype) const {
    const Shape extents = shape.given() ? Shape(shape(sample)) : Shape();
    const Layout names = layout.value_or(Layout());
    require(names.empty() || names.size() == extents.rank(),
            "`layout` is \"{}\", which does not fit the shape {}", names, extents);
    sample.set_output(0, extents, dtype, names);
  }
};

// An output that has the shape of the first input.
struct ModelShape {
  bool keep_layout = false;

  static void describe(Schema<ModelShape>& s) {
    s.input("data_like", "Tensors of the wanted shape and type, on either device.")
        .on(InputDevice::kAny);
    s.arg(&ModelShape::keep_layout, "keep_layout", false,
          "Gives the output the layout of `data_like`. True by default if DALI 2.4 is chosen, "
          "which does that and has no such argument.");
  }

  void declare(Sample& sample, DType dtype) const {
    const Tensor& model = sample.input(0);
    sample.set_output(0, model.shape, dtype == DType::kNone ? model.dtype : dtype,
                      keep_layout ? model.layout : Layout());
  }
};

Collage plan_full(const View& out, const View& values) {
  const Shape& shape = out.shape;
  const DType dtype = out.dtype;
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

Collage plan_uniform(const View& out, float value) {
  return {.background = background_of({&value, 1}, out, -1)};
}

void describe_fill_value(SchemaBase& s) {
  s.input("fill_value", "A number, or a tensor that broadcasts to the output as in NumPy.")
      .on(InputDevice::kHost);
}

struct Full {
  GivenShape output;

  static void describe(Schema<Full>& s) {
    s.doc("Makes tensors that repeat a value, and have its type.");
    describe_fill_value(s);
    s.include(&Full::output);
  }

  Collage plan(Sample& sample) const {
    output.declare(sample, sample.input(0).dtype);
    return plan_full(sample.output(0), sample.input(0));
  }
};

struct FullLike {
  ModelShape output;

  static void describe(Schema<FullLike>& s) {
    s.doc("Makes tensors that repeat a value, with the shape and type of others.");
    s.include(&FullLike::output);
    describe_fill_value(s);
  }

  Collage plan(Sample& sample) const {
    output.declare(sample, DType::kNone);
    return plan_full(sample.output(0), sample.input(1));
  }
};

template <int kValue>
struct AllOf {
  GivenShape output;
  DType dtype = DType::kInt32;

  static void describe(Schema<AllOf>& s) {
    s.doc(kValue == 0 ? "Makes tensors of zeros." : "Makes tensors of ones.");
    s.include(&AllOf::output);
    s.arg(&AllOf::dtype, "dtype", DType::kInt32, "Type of the output.");
  }

  Collage plan(Sample& sample) const {
    output.declare(sample, dtype);
    return plan_uniform(sample.output(0), kValue);
  }
};

template <int kValue>
struct AllOfLike {
  ModelShape output;
  DType dtype = DType::kNone;

  static void describe(Schema<AllOfLike>& s) {
    s.doc(kValue == 0 ? "Makes tensors of zeros, with the shape of others."
                      : "Makes tensors of ones, with the shape of others.");
    s.include(&AllOfLike::output);
    s.arg(&AllOfLike::dtype, "dtype", DType::kNone, "Type of the output; by default the input's.");
  }

  Collage plan(Sample& sample) const {
    output.declare(sample, dtype);
    return plan_uniform(sample.output(0), kValue);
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
