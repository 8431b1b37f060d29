#include "kernels/boxes/mask_objects.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

namespace headrace::kernels {
namespace {

// Rows run along the last axis that is longer than 1, so that a channel axis does not cut them up.
int row_axis(const Shape& shape) {
  int axis = shape.rank() - 1;
  while (axis > 0 && shape[axis] == 1) axis--;
  return axis;
}

// The first byte of [from, end) that departs from the repeated `pattern`, or `end`.
const uint8_t* skip_pattern(const uint8_t* from, const uint8_t* end, uint64_t pattern) {
  static_assert(std::endian::native == std::endian::little);
  const auto difference = [pattern](const uint8_t* at) {
    uint64_t word;
    std::memcpy(&word, at, sizeof word);
    return word ^ pattern;
  };
  constexpr int kStride = 128;  // a fixed count, which the compiler vectorises
  for (; end - from >= kStride && difference(from) == 0; from += kStride) {
    uint64_t any = 0;
#pragma GCC unroll 8
    for (int i = 0; i < kStride; i += 8) any |= difference(from + i);
    if (any != 0) break;
  }
  for (; end - from >= 8; from += 8) {
    if (const uint64_t bits = difference(from)) return from + std::countr_zero(bits) / 8;
  }
  for (; from < end && *from == static_cast<uint8_t>(pattern); pattern >>= 8) from++;
  return from;
}

template <class T>
std::vector<LabelRun> runs_of(const View& mask, int64_t background) {
  using Bits = std::make_unsigned_t<T>;
  const T* labels = mask.as<const T>();
  const auto skip = [bytes = mask.as<const uint8_t>()](int64_t from, int64_t end, T label) {
    const uint64_t pattern = ~uint64_t{0} / std::numeric_limits<Bits>::max() * Bits(label);
    const uint8_t* other = skip_pattern(bytes + from * sizeof(T), bytes + end * sizeof(T), pattern);
    return (other - bytes) / static_cast<int64_t>(sizeof(T));
  };

  std::vector<LabelRun> runs;
  const int64_t count = mask.shape.volume(), row = mask.shape[row_axis(mask.shape)];
  const bool has_background = std::in_range<T>(background);
  for (int64_t at = 0, row_end = row; at < count; at = runs.back().end) {
    if (has_background) at = skip(at, count, static_cast<T>(background));
    if (at == count) break;
    if (at >= row_end) row_end = at < row_end + row ? row_end + row : (at / row + 1) * row;
    runs.push_back({at, skip(at, row_end, labels[at]), static_cast<int64_t>(labels[at])});
  }
  return runs;
}

// Disjoint sets, each named by its first member.
class RunSets {
 public:
  explicit RunSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), size_t{0});
  }

  size_t first_of(size_t run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  void join(size_t a, size_t b) {
    a = first_of(a), b = first_of(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<size_t> parents_;
};

// Joins each run to those one step back along an axis. Both lists are in order, so one pass does.
void join_along_axis(std::span<const LabelRun> runs, int64_t stride, int64_t extent,
                     RunSets& sets) {
  const int64_t slab = stride * extent;
  int64_t slab_start = 0;
  size_t behind = 0;
  for (size_t i = 0; i < runs.size(); i++) {
    const LabelRun& run = runs[i];
    if (run.start - slab_start >= slab) slab_start = run.start / slab * slab;
    if (run.start - slab_start < stride) continue;  // the first along this axis
    while (runs[behind].end <= run.start - stride) behind++;
    for (size_t k = behind; runs[k].start < run.end - stride; k++) {
      if (runs[k].label == run.label) sets.join(k, i);
    }
  }
}

}  // namespace

std::vector<LabelRun> find_runs(const View& mask, int64_t background) {
  return visit_dtype(mask.dtype, [&]<class T>(T) -> std::vector<LabelRun> {
    if constexpr (std::is_same_v<T, bool>) {
      return runs_of<uint8_t>(mask, background);
    } else if constexpr (std::is_integral_v<T>) {
      return runs_of<T>(mask, background);
    } else {
      fail("the mask must hold integers, but it holds {}", mask.dtype);
    }
  });
}

std::vector<MaskObject> find_objects(std::span<const LabelRun> runs, const Shape& shape) {
  const int along = row_axis(shape);
  const Shape strides = shape.strides();
  RunSets sets(runs.size());
  for (int axis = along - 1; axis >= 0; axis--) {
    if (shape[axis] > 1) join_along_axis(runs, strides[axis], shape[axis], sets);
  }

  std::vector<MaskObject> objects;
  std::vector<size_t> object_of(runs.size());
  Shape at = Shape::filled(shape.rank(), 0);
  int64_t reached = 0;
  for (size_t i = 0; i < runs.size(); i++) {
    // The next run is usually in the next row, which takes no division.
    at[along] += runs[i].start - std::exchange(reached, runs[i].start);
    for (int axis = along; at[axis] >= shape[axis]; axis--) {
      const int64_t carry = at[axis] < 2 * shape[axis] ? 1 : at[axis] / shape[axis];
      at[axis] -= carry * shape[axis], at[axis - 1] += carry;
    }

    const size_t first = sets.first_of(i);
    if (first == i) {
      object_of[i] = objects.size();
      objects.emplace_back().start.fill(INT32_MAX);
    }
    MaskObject& object = objects[object_of[first]];
    for (int axis = 0; axis < shape.rank(); axis++) {
      const int64_t end = at[axis] + (axis == along ? runs[i].end - runs[i].start : 1);
      object.start[axis] = std::min(object.start[axis], static_cast<int32_t>(at[axis]));
      object.end[axis] = std::max(object.end[axis], static_cast<int32_t>(end));
    }
  }
  return objects;
}

}  // namespace headrace::kernels
