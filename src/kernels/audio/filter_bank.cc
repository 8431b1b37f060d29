#include "kernels/audio/filter_bank.h"

#include <algorithm>
#include <array>

#include "core/pool.h"
#include "kernels/common/lanes.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/audio/filter_bank.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

// Filters kVectors * kLanes neighbouring columns of matrices whose rows are `stride` apart.
template <int kVectors>
void filter_columns(const FilterBank& bank, int index, const float* in, float* out,
                    int64_t stride) {
  const FilterGroup group = bank.groups[index];
  const float* weights = bank.weights.data() + group.weights;
  Lanes sums[kFiltersInGroup][kVectors] = {};
  in += group.first * stride;
  for (int i = 0; i < group.count; i++, in += stride, weights += kFiltersInGroup) {
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; v++) {
      Lanes values;
      load_lanes(in + int64_t{v} * kLanes, values);
#pragma GCC unroll 4
      for (int f = 0; f < kFiltersInGroup; f++) sums[f][v] += values * weights[f];
    }
  }
#pragma GCC unroll 4
  for (int f = 0; f < kFiltersInGroup; f++) {
    const int filter = index * kFiltersInGroup + f;
    if (filter >= bank.filters) break;
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; v++) {
      store_lanes(sums[f][v], out + filter * stride + int64_t{v} * kLanes);
    }
  }
}

// `in` is outer x bank.inputs x inner.
HWY_FLATTEN void filter_axis(const FilterBank& bank, const float* in, float* out, int64_t outer,
                             int64_t inner) {
  const auto groups = static_cast<int>(bank.groups.size());
  constexpr int64_t kWide = int64_t{2} * kLanes;
  if (inner >= kWide) {
    for (int64_t i = 0; i < outer; i++, in += bank.inputs * inner, out += bank.filters * inner) {
      for (int group = 0; group < groups; group++) {
        for (int64_t next = 0; next < inner; next += kWide) {
          const int64_t column = std::min(next, inner - kWide);  // the last ones overlap
          filter_columns<2>(bank, group, in + column, out + column, inner);
        }
      }
    }
    return;
  }

  const Array<Lanes> buffer = scratch<Lanes>(bank.inputs + bank.filters);
  Lanes *inputs = buffer.data(), *outputs = inputs + bank.inputs;
  for (int64_t first = 0; first < outer * inner; first += kLanes) {
    std::array<const float*, kLanes> from{};
    std::array<float*, kLanes> to{};
    for (int lane = 0; lane < kLanes; lane++) {
      const int64_t column = std::min(first + lane, outer * inner - 1);
      from[lane] = in + column / inner * bank.inputs * inner + column % inner;
      to[lane] = out + column / inner * bank.filters * inner + column % inner;
    }
    read_across(from, inner, bank.inputs, [&](int64_t i, const Lanes& row) { inputs[i] = row; });
    for (int group = 0; group < groups; group++) {
      filter_columns<1>(bank, group, reinterpret_cast<const float*>(inputs),
                        reinterpret_cast<float*>(outputs), kLanes);
    }
    write_across(outputs, bank.filters, to, inner);
  }
}

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {

HWY_EXPORT(filter_axis);

FilterBank::FilterBank(int64_t filter_count, int64_t input_count,
                       const std::function<double(int, int)>& weight) {
  constexpr int64_t kMostWeights = 1 << 26;
  require(input_count <= kMostWeights / std::max<int64_t>(filter_count, 1),
          "{} outputs from {} inputs need more than {} weights", filter_count, input_count,
          kMostWeights);
  filters = static_cast<int>(filter_count);
  inputs = static_cast<int>(input_count);
  using Column = std::array<float, kFiltersInGroup>;
  std::vector<Column> columns(inputs);
  for (int first = 0; first < filters; first += kFiltersInGroup) {
    for (int i = 0; i < inputs; i++) {
      for (int f = 0; f < kFiltersInGroup; f++) {
        columns[i][f] = first + f < filters ? static_cast<float>(weight(first + f, i)) : 0;
      }
    }
    int begin = 0, end = inputs;
    while (begin < end && columns[end - 1] == Column{}) end--;
    while (begin < end && columns[begin] == Column{}) begin++;
    groups.push_back({begin, end - begin, static_cast<int>(weights.size())});
    for (int i = begin; i < end; i++) {
      weights.insert(weights.end(), columns[i].begin(), columns[i].end());
    }
  }
}

void apply_filter_bank(const FilterBankJob& job) {
  const int64_t volume = job.out.shape.volume(), inner = job.out.shape.strides()[job.params.axis];
  if (volume == 0) return;
  const FilterBank& bank = *job.params.bank;
  const auto filter = HWY_DYNAMIC_DISPATCH(filter_axis);
  filter(bank, job.in.as<const float>(), job.out.as<float>(), volume / inner / bank.filters, inner);
}

}  // namespace headrace::kernels
#endif
