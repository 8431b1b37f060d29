// The arithmetic of a reduction, which both devices share.
#pragma once

#include <cmath>
#include <limits>

#include "core/portable.h"

namespace headrace::kernels {

// Min and max pass over NaN. Squares are those of the distances from a centre.
enum class Fold { kSum, kSquares, kMin, kMax };

template <class Total>
HEADRACE_HOST_DEVICE constexpr Total empty_total(Fold fold) {
  using Limits = std::numeric_limits<Total>;
  if (fold == Fold::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (fold == Fold::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  return 0;
}

template <class Total>
HEADRACE_HOST_DEVICE Total merge_totals(Fold fold, Total total, Total other) {
  if (fold == Fold::kMin) return other < total ? other : total;
  if (fold == Fold::kMax) return other > total ? other : total;
  return total + other;
}

template <class Total>
HEADRACE_HOST_DEVICE Total fold_in(Fold fold, Total total, Total value, Total centre) {
  if (fold == Fold::kSquares) value = (value - centre) * (value - centre);
  return merge_totals(fold, total, value);
}

// How a total becomes a result.
struct Ending {
  enum Kind {
    kWrapped,      // a sum of integers, which wraps as it does in arithmetic
    kTotal,        // the total, rounded and saturated
    kMean,         // total / divisor
    kRoot,         // its square root
    kInverseRoot,  // gain / sqrt(total / divisor + epsilon), or 0 in place of a division by 0
  };
  Kind kind = kTotal;
  double divisor = 1;
  float epsilon = 0, gain = 1;

  HEADRACE_HOST_DEVICE double operator()(double total) const {
    if (kind < kMean) return total;
    const double mean = total / divisor;
    if (kind == kMean) return mean;
    const double root = std::sqrt(mean + epsilon);
    if (kind == kRoot) return root;
    return root == 0 ? 0 : gain / root;
  }
};

}  // namespace headrace::kernels
