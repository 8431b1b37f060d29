#include "kernels/audio/fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"

namespace headrace::kernels {
namespace {

bool has_only_small_factors(int number) {
  for (const int factor : {2, 3, 5, 7}) {
    while (number % factor == 0) number /= factor;
  }
  return number == 1;
}

}  // namespace

Complex<float> root_of_unity(int64_t numerator, int64_t denominator) {
  const double angle = -2 * std::numbers::pi * (numerator % denominator) / denominator;
  return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

FftPlan::FftPlan(int nfft) {
  require(nfft >= 1 && nfft <= kMaxFftLength, "`nfft` must be from 1 to {}, and is {}",
          kMaxFftLength, nfft);
  const int length = nfft % 2 == 0 ? nfft / 2 : nfft;
  int size = length;
  if (!has_only_small_factors(length)) {
    size = (2 * length + 7) / 8 * 8;
    while (!has_only_small_factors(size)) size += 8;
  }
  shape = {nfft, length, size};
  for (int k = 0; k < size; k++) tables.push_back(root_of_unity(k, size));
  for (int k = 0; k <= length / 2; k++) tables.push_back(root_of_unity(k, nfft));
  if (size == length) return;

  std::vector<Complex<float>> buffers(2 * static_cast<size_t>(size));
  Complex<float>*filter = buffers.data(), *spare = filter + size;
  for (int64_t k = 0; k < length; k++) {
    tables.push_back(root_of_unity(k * k, 2 * int64_t{length}));
    filter[k] = filter[(size - k) % size] = tables.back().conjugate();
  }
  fft_passes(filter, spare, size, tables.data(), Alone());
  for (int k = 0; k < size; k++) tables.push_back(filter[k].conjugate() * (1.f / size));
}

}  // namespace headrace::kernels
