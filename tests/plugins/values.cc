// Prints what the value types compute. values.txt is what it prints with DALI 1.53's headers.
#include "dali/core/convert.h"
#include "dali/core/math_util.h"
#include "dali/pipeline/operator/operator.h"

using namespace dali;

#define SHOW(...) std::cout << #__VA_ARGS__ << " = " << make_string(__VA_ARGS__) << '\n'

int main() {
  const size_t height = 4;
  const TensorShape<> shape{static_cast<int64_t>(height), 5, 3};
  const TensorShape<3> fixed = shape.to_static<3>();
  SHOW(shape, ';', fixed.first<2>(), ';', shape.last(1), ';', volume(fixed));
  SHOW(shape_cat(7, shape), ';', shape_cat(fixed, fixed), ';', collapse_dim(shape, 1));
  SHOW(TensorShape<>(std::vector<int>{1, 2}), ';', shape == fixed, ';', volume(TensorShape<>{}));

  TensorListShape<> list = {{1, 2}, {3, 4}};
  list.resize(3);
  list.set_tensor_shape(2, {5, 6});
  list.tensor_shape_span(0)[0] = 2;
  SHOW(list[0], ';', list.num_elements(), ';', list.last(1)[2], ';', is_uniform(list));
  SHOW(uniform_list_shape(2, fixed)[1], ';', is_uniform(uniform_list_shape(3, {2, 1})));
  SHOW(TensorListShape<>(std::vector<TensorShape<>>{shape}).sample_dim());
  SHOW(TensorListShape<>(2, 3).sample_dim(), ';', TensorListShape<1>(5).num_samples());

  std::vector<int> numbers(60);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto image = make_tensor_cpu<3>(numbers.data(), {4, 5, 3});
  const TensorListView<StorageCPU, const int> batch = make_tensor_list_cpu(numbers.data(), list);
  SHOW(*image(1, 2, 1), ';', *image(2), ';', *subtensor(image, 3)(1, 1), ';', *batch[2](1, 1));

  const TensorLayout layout = "FHWC";
  SHOW(layout.find('W'), layout.skip('H'), layout.last(2) + 'X', layout == "FHWC");
  SHOW(ImageLayoutInfo::IsChannelLast(layout), ImageLayoutInfo::NumSpatialDims(layout));

  SHOW(+ConvertSat<uint8_t>(300), ';', +ConvertSat<uint8_t>(2.5f), ';', ConvertSat<int>(-1e20));
  SHOW(+ConvertSatNorm<uint8_t>(0.5f), ';', ConvertNorm<float>(uint8_t{51}), ';',
       Convert<int>(1.7f));
  SHOW(ConvertSat<int16_t>(~0u), ';', ConvertSat<uint32_t>(-4), ';',
       ConvertNorm<uint16_t>(uint8_t{9}));
  SHOW(float(float16(0.1f)), ';', float(float16(1e-7f)), ';', float(ConvertSat<float16>(3)));
  SHOW(div_ceil(65, 32), ';', align_up(17, 8), ';', next_pow2(33), ';', clamp(9, 1, 4));

#ifdef TYPE_SWITCH  // DALI's needs Boost
  std::string taken;
  for (const DALIDataType type : {DALI_INT16, DALI_FLOAT64, DALI_BOOL}) {
    TYPE_SWITCH(
        type, type2id, T, (DALI_NUMERIC_TYPES),
        (VALUE_SWITCH(static_cast<int>(sizeof(T)), kSize, (1, 2),
                      (BOOL_SWITCH(kSize > 1, kWide, (taken += make_string(kSize, kWide);))),
                      (taken += " large"))),
        (taken += " other";));
  }
  DALI_ENFORCE(taken == "21 large other", taken);
#endif
}
