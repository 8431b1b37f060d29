// Constant: the same tensor for every sample. All samples of all batches share one buffer.
#include <algorithm>
#include <optional>

#include "core/convert.h"
#include "core/gpu.h"
#include "core/pool.h"
#include "op/op.h"

namespace headrace {
namespace {

Tensor copy_to_gpu(const Tensor& host, int device_id) {
  const gpu::DeviceScope scope(device_id);
  const auto stream = gpu::make_stream();
  Tensor copy = host;
  copy.owner = Pool::make(Place::gpu(device_id))->acquire(host.bytes());
  copy.data = copy.owner->data();
  gpu::copy(copy.data, host.data, host.bytes(), stream.get());
  gpu::synchronize(stream.get());
  return copy;
}

// DALI has element types for its enums: IMAGE_TYPE, DATA_TYPE and INTERP_TYPE. Our tensors hold
// their numbers.
ArgValue enum_type_as_int32(ArgValue dtype) {
  const auto* number = std::get_if<int64_t>(&dtype);
  const bool is_enum = number != nullptr && *number >= 20 && *number <= 22;
  return is_enum ? static_cast<int64_t>(DType::kInt32) : std::move(dtype);
}

struct Constant {
  std::optional<std::vector<float>> fdata;
  std::optional<std::vector<int64_t>> idata, shape;
  std::optional<DType> dtype;
  Layout layout;

  Tensor tensor;

  static void describe(Schema<Constant>& s) {
    s.doc("Gives every sample the same tensor. Scripts reach it through `types.Constant`.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.arg(&Constant::fdata, "fdata", "The elements in row-major order, or one for all, as floats.");
    s.arg(&Constant::idata, "idata", "The same as integers. Give either this or `fdata`.");
    s.arg(&Constant::shape, "shape", "The tensor's shape; by default one axis with all elements.");
    s.arg(&Constant::dtype, "dtype", "By default float32 for `fdata` and int32 for `idata`.")
        .saved.on_load = enum_type_as_int32;
    s.arg(&Constant::layout, "layout", "", "Names for the axes.");
    s.init(&Constant::init);
  }

  void init(const Node& node) {
    require(!fdata || !idata, "`fdata` and `idata` cannot both be given");
    if (fdata) {
      tensor = make_tensor(*std::exchange(fdata, {}), DType::kFloat32);
    } else {
      require(idata.has_value(), "either `fdata` or `idata` is required");
      tensor = make_tensor(*std::exchange(idata, {}), DType::kInt32);
    }
    if (node.backend() == Backend::kGpu) tensor = copy_to_gpu(tensor, node.device_id);
    tensor.owner->keep_private();
  }

  void run(Sample& sample) const { sample.share_output(0, tensor); }

  template <class From>
  Tensor make_tensor(const std::vector<From>& values, DType default_dtype) const {
    Tensor result;
    result.shape = shape ? Shape(*shape) : Shape{std::ssize(values)};
    result.dtype = dtype.value_or(DType::kNone) == DType::kNone ? default_dtype : *dtype;
    result.layout = layout;
    const size_t bytes = checked_bytes(result.shape, result.dtype);
    const int64_t count = result.shape.volume();
    require(std::ssize(values) == count || values.size() == 1,
            "shape {} needs {} value(s), or one for all, got {}", result.shape, count,
            values.size());
    require(layout.empty() || layout.size() == result.rank(), "layout \"{}\" does not fit shape {}",
            layout, result.shape);

    result.owner = Pool::make(Place::host())->acquire(bytes);
    result.data = result.owner->data();
    visit_dtype(result.dtype, [&]<class To>(To) {
      if (values.size() == 1) {
        std::fill_n(result.as<To>(), count, convert<To>(values[0]));
      } else {
        std::transform(values.begin(), values.end(), result.as<To>(), convert<To, From>);
      }
    });
    return result;
  }
};

const auto registered = register_op<Constant>("Constant");

}  // namespace
}  // namespace headrace
