// lookup_planes and lookup_patches: from a byte image to a network's input, with any values for the
// levels.
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/convert.h"
#include "kernels/color/patches.h"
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

  const Shape& checked_shape(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.layout(0);
    require(input.dtype == DType::kUint8, "the input must be uint8, got {}", input.dtype);
    require(input.shape[2] * kernels::kByteLevels == std::ssize(values),
            "`values` is for {} channel(s), and the image has {}",
            values.size() / kernels::kByteLevels, input.shape[2]);
    return input.shape;
  }

  kernels::PlaneTables plan(Sample& sample) const {
    const Shape& shape = checked_shape(sample);
    sample.set_output(0, {shape[2], shape[0], shape[1]}, dtype, "CHW");
    return {entries};
  }
};

struct LookupPatches {
  static constexpr int kMost = 4096;  // of each argument, so that no product overflows

  LookupPlanes tables;
  int side, merge, repeats;

  static void describe(Schema<LookupPatches>& s) {
    s.include(&LookupPatches::tables);
    s.doc(
        "Like `lookup_planes`, but gives a row for each square patch, as Qwen2-VL takes them. A "
        "row holds the patch's planes, one after another. DALI has no such operator.");
    s.types([](Types& t) { t.output(0) = EdgeType::plain(t.argument<DType>("dtype"), 2); });
    s.required(&LookupPatches::side, "patch_size", "The side of a patch, in pixels.");
    s.arg(&LookupPatches::merge, "merge_size", 1,
          "Patches are listed in square groups, with this many along a side. The groups, and the "
          "patches of each, go row by row. They must tile the image.");
    s.arg(&LookupPatches::repeats, "repeats", 1,
          "How often each plane is written, for a model that takes several frames at once.");
    s.init(&LookupPatches::init);
  }

  void init(const Node& /*node*/) const {
    require(std::min({side, merge, repeats}) >= 1 && std::max({side, merge, repeats}) <= kMost,
            "`patch_size`, `merge_size` and `repeats` must be from 1 to {}, and are {}, {} and {}",
            kMost, side, merge, repeats);
  }

  kernels::PatchTables plan(Sample& sample) const {
    const Shape& shape = tables.checked_shape(sample);
    const int group = side * merge;
    require(shape[0] % group == 0 && shape[1] % group == 0,
            "the height and width must be multiples of {}, and are {} and {}", group, shape[0],
            shape[1]);
    const int64_t patches = shape[0] / side * (shape[1] / side);
    sample.set_output(0, {patches, shape[2] * repeats * side * side}, tables.dtype, "");
    return {tables.entries, side, merge, repeats};
  }
};

const auto registered = std::array{
    register_op<LookupPlanes, kernels::PlaneTables>(
        "LookupPlanes", kernels::look_up_planes, HEADRACE_IF_CUDA(kernels::look_up_planes_batch)),
    register_op<LookupPatches, kernels::PatchTables>(
        "LookupPatches", kernels::look_up_patches,
        HEADRACE_IF_CUDA(kernels::look_up_patches_batch))};

}  // namespace
}  // namespace headrace
