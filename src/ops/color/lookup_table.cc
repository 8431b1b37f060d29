// LookupTable: replaces integers by the values that a table gives them.
#include <algorithm>
#include <cstring>
#include <vector>

#include "core/convert.h"
#include "kernels/color/lookup.h"
#include "op/op.h"

namespace headrace {
namespace {

struct LookupTable {
  static constexpr int64_t kLargestKey = 65535;

  std::vector<int64_t> keys;
  std::vector<float> values;
  float default_value = 0;
  DType dtype = DType::kFloat32;

  kernels::LookupEntries entries;

  static void describe(Schema<LookupTable>& s) {
    s.doc("Replaces each integer by the value that a table gives it.");
    s.input("input", "Tensors of any integer type.");
    s.arg(&LookupTable::keys, "keys", {},
          "The integers that have a value, from 0 to 65535. If one repeats, its last value holds.");
    s.arg(&LookupTable::values, "values", {}, "A value for each key.");
    s.arg(&LookupTable::default_value, "default_value", 0, "What all other integers become.");
    s.arg(&LookupTable::dtype, "dtype", DType::kFloat32,
          "Type of the output. Integers round and saturate.");
    s.renamed("output_dtype", "dtype");
    s.init(&LookupTable::init);
  }

  void init(const Node& /*node*/) {
    require(dtype != DType::kNone, "`dtype` must be an element type");
    require(keys.size() == values.size(), "there are {} `keys` but {} `values`", keys.size(),
            values.size());
    int64_t size = kernels::kByteLevels + 1;  // the last entry is always the default
    for (const int64_t key : keys) {
      require(key >= 0 && key <= kLargestKey, "`keys` must be from 0 to {}, got {}", kLargestKey,
              key);
      size = std::max(size, key + 2);
    }
    std::vector<float> table(size, default_value);
    for (size_t i = 0; i < keys.size(); i++) table[keys[i]] = values[i];

    std::vector<uint8_t> bytes(table.size() * size_of(dtype));
    visit_dtype(dtype, [&]<class T>(T) {
      for (size_t i = 0; i < table.size(); i++) {
        const T entry = convert<T>(table[i]);
        std::memcpy(&bytes[i * sizeof entry], &entry, sizeof entry);
      }
    });
    entries = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  }

  kernels::LookupEntries plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    if (!is_integer(input.dtype)) {
      fail(ErrorKind::kType, "the input must have an integer type, got {}", input.dtype);
    }
    sample.set_output(0, input.shape, dtype, input.layout);
    return entries;
  }
};

const auto registered = register_op<LookupTable, kernels::LookupEntries>(
    "LookupTable", kernels::look_up, HEADRACE_IF_CUDA(kernels::look_up_batch));

}  // namespace
}  // namespace headrace
