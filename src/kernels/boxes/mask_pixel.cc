#include "kernels/boxes/mask_pixel.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/convert.h"

namespace headrace::kernels {
namespace {

// Both kinds of foreground as one test in the mask's own type, which vectorises.
template <class T>
struct ValueRange {
  T low, high;
  bool has(T value) const { return (value >= low) & (value <= high); }
};

template <class T>
std::optional<ValueRange<T>> range_of(const Foreground& foreground) {
  using Limits = std::numeric_limits<T>;
  if (foreground.value) {
    const T value = convert<T>(*foreground.value);
    if (convert<int64_t>(value) != *foreground.value) return std::nullopt;
    return {{value, value}};
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (!(foreground.threshold < Limits::infinity())) return std::nullopt;
    return {{std::nextafter(T{foreground.threshold}, Limits::infinity()), Limits::infinity()}};
  } else {
    if (!(foreground.threshold < static_cast<double>(Limits::max()))) return std::nullopt;
    return {{convert<T>(std::floor(double{foreground.threshold}) + 1), Limits::max()}};
  }
}

template <class Stored, class T = Stored>
std::optional<int64_t> pick_in(const View& mask, const Foreground& foreground, Random& random) {
  const auto range = range_of<T>(foreground);
  if (!range) return std::nullopt;
  const auto is_foreground = [range = *range, values = mask.as<const Stored>()](int64_t i) {
    return range.has(convert<T>(values[i]));
  };

  // A lucky guess is as uniform as a count, and spares reading the mask.
  constexpr int kGuesses = 64;
  const int64_t size = mask.shape.volume();
  for (int guess = 0; guess < kGuesses; guess++) {
    const auto i = static_cast<int64_t>(random.below(size));
    if (is_foreground(i)) return i;
  }

  constexpr int kChunk = 240;  // whole vectors, and its count fits a byte
  std::vector<uint8_t> counts(size / kChunk);
  int64_t total = 0;
  for (int64_t chunk = 0; chunk < std::ssize(counts); chunk++) {
    std::conditional_t<sizeof(T) == 1, uint8_t, uint32_t> count = 0;
    for (int i = 0; i < kChunk; i++) count += is_foreground(chunk * kChunk + i);
    total += counts[chunk] = count;
  }
  for (int64_t i = size - size % kChunk; i < size; i++) total += is_foreground(i);
  if (total == 0) return std::nullopt;

  auto to_pass = static_cast<int64_t>(random.below(total));
  int64_t chunk = 0;
  while (chunk < std::ssize(counts) && to_pass >= counts[chunk]) to_pass -= counts[chunk++];
  for (int64_t i = chunk * kChunk; i < size; i++) {
    if (is_foreground(i) && to_pass-- == 0) return i;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> pick_foreground(const View& mask, const Foreground& foreground,
                                       Random& random) {
  return visit_dtype(mask.dtype, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, Half>) {
      return pick_in<Half, float>(mask, foreground, random);
    } else {
      using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
      return pick_in<Stored>(mask, foreground, random);
    }
  });
}

}  // namespace headrace::kernels
