// lookup_planes: from a byte image to a network's input, with any values for the levels.
#include <algorithm>
#include <memory>
#include <vector>

#include "core/convert.h"
#include "kernels/color/planes.h"
#include "op/op.h"

namespace headrace {
namespace {

struct LookupPlanes {
  std::vector<float> values;
  DType dtype;

  kernels::LookupEntries entries;

  static void describe(Schema<LookupPlanes>& s) {
    s.doc(
        "Replaces each level by its value in its channel's table, and puts the channels first. So "
        "it gives exactly what another library's conversion and normalisation give, in whatever "
        "order that rounds. DALI has no such operator.");
    s.input("images", "Of uint8.").layouts("HWC");
    s.types([](Types& t) { t.output(0) = EdgeType::of(t.argument<DType>("dtype"), "CHW"); });
    s.required(&LookupPlanes::values, "values", "256 for each channel, one channel after another.");
    s.arg(&LookupPlanes::dtype, "dtype", DType::kFloat32, "Type of the output.");
    s.init(&LookupPlanes::init);
  }

  void init(const Node& /*node*/) {
    require(!values.empty() && values.size() % kernels::kByteLevels == 0,
            "`values` must have 256 for each channel, and has {}", values.size());
    require(is_element_type(dtype), "`dtype` must be a type of number");
    std::vector<uint8_t> bytes(values.size() * size_of(dtype));
    visit_dtype(dtype, [&]<class T>(T) {
      std::ranges::transform(values, reinterpret_cast<T*>(bytes.data()), convert<T, float>);
    });
    entries = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  }

  kernels::PlaneTables plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.layout(0);
    require(input.dtype == DType::kUint8, "the input must be uint8, got {}", input.dtype);
    require(input.shape[2] * kernels::kByteLevels == std::ssize(values),
            "`values` is for {} channel(s), and the image has {}",
            values.size() / kernels::kByteLevels, input.shape[2]);
    sample.set_output(0, {input.shape[2], input.shape[0], input.shape[1]}, dtype, "CHW");
    return {entries};
  }
};

const auto registered = register_op<LookupPlanes, kernels::PlaneTables>(
    "LookupPlanes", kernels::look_up_planes, HEADRACE_IF_CUDA(kernels::look_up_planes_batch));

}  // namespace
}  // namespace headrace
