// The Fourier transform of a real signal of any length, for one GPU thread's float or for a CPU's
// vector of them. Lengths with factors up to 7 take Stockham passes between two buffers; the rest
// become a convolution of such a length (Bluestein's method).
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/portable.h"

#ifdef __CUDACC__
#define HEADRACE_FFT_UNROLL HEADRACE_UNROLL
#else
#define HEADRACE_FFT_UNROLL _Pragma("GCC unroll 8")
#endif

namespace headrace::kernels {

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re, im;

  HEADRACE_HOST_DEVICE Complex operator+(const Complex& z) const { return {re + z.re, im + z.im}; }
  HEADRACE_HOST_DEVICE Complex operator-(const Complex& z) const { return {re - z.re, im - z.im}; }
  HEADRACE_HOST_DEVICE Complex operator*(float x) const { return {re * x, im * x}; }
  HEADRACE_HOST_DEVICE Complex operator*(Complex<float> z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  HEADRACE_HOST_DEVICE Complex conjugate() const { return {re, -im}; }
  HEADRACE_HOST_DEVICE Complex over_i() const { return {im, -re}; }
};

// The sizes of a transform, and where its tables start in one array.
struct FftShape {
  int nfft = 1;
  int length = 1;  // of the complex transform: an even signal is packed two numbers to one
  int size = 1;    // of the passes and of each buffer; more than `length` for a convolution

  HEADRACE_HOST_DEVICE bool is_packed() const { return nfft % 2 == 0; }
  HEADRACE_HOST_DEVICE int bins() const { return nfft / 2 + 1; }

  // The `size` roots of unity come first.
  HEADRACE_HOST_DEVICE int unpacking_roots() const { return size; }
  HEADRACE_HOST_DEVICE int chirp() const { return size + length / 2 + 1; }
  HEADRACE_HOST_DEVICE int chirp_spectrum() const { return chirp() + length; }
};

constexpr int kMaxFftLength = 1 << 24;

struct FftPlan {
  explicit FftPlan(int nfft);

  FftShape shape;
  std::vector<Complex<float>> tables;
};

// exp(-2 pi i * numerator / denominator)
Complex<float> root_of_unity(int64_t numerator, int64_t denominator);

// A team shares a transform. A member takes the indices `first()`, `first() + step()` and so on,
// finds element i at `spread(i)`, and waits for the others in `meet()`. This is a team of one.
struct Alone {
  static constexpr int first() { return 0; }
  static constexpr int step() { return 1; }
  static constexpr int spread(int i) { return i; }
  static void meet() {}
};

template <class T>
HEADRACE_HOST_DEVICE void butterfly4(Complex<T>& a, Complex<T>& b, Complex<T>& c, Complex<T>& d) {
  const Complex<T> sum = a + c, difference = a - c, odd = b + d, turned = (b - d).over_i();
  a = sum + odd;
  b = difference + turned;
  c = sum - odd;
  d = difference - turned;
}

// Calls `put(m, term m of the transform of v)`. Only an odd radix needs its `roots` of unity.
template <int kRadix, class T, class Put>
HEADRACE_HOST_DEVICE void butterfly(Complex<T> (&v)[kRadix], const Complex<float> (&roots)[kRadix],
                                    Put put) {
  if constexpr (kRadix == 2) {
    put(0, v[0] + v[1]);
    put(1, v[0] - v[1]);
  } else if constexpr (kRadix == 4) {
    butterfly4(v[0], v[1], v[2], v[3]);
    HEADRACE_FFT_UNROLL
    for (int m = 0; m < 4; m++) put(m, v[m]);
  } else if constexpr (kRadix == 8) {
    constexpr float kRootOfHalf = 0.70710678118654752f;
    butterfly4(v[0], v[2], v[4], v[6]);
    butterfly4(v[1], v[3], v[5], v[7]);
    v[3] = (v[3] + v[3].over_i()) * kRootOfHalf;
    v[5] = v[5].over_i();
    v[7] = (v[7].over_i() - v[7]) * kRootOfHalf;
    HEADRACE_FFT_UNROLL
    for (int m = 0; m < 8; m += 2) {
      put(m / 2, v[m] + v[m + 1]);
      put(m / 2 + 4, v[m] - v[m + 1]);
    }
  } else {
    Complex<T> total = v[0];
    HEADRACE_FFT_UNROLL
    for (int r = 1; r <= kRadix / 2; r++) {
      const Complex<T> sum = v[r] + v[kRadix - r];
      v[kRadix - r] = v[r] - v[kRadix - r];
      v[r] = sum;
      total = total + sum;
    }
    put(0, total);
    HEADRACE_FFT_UNROLL
    for (int m = 1; m <= kRadix / 2; m++) {
      Complex<T> even = v[0] + v[1] * roots[m].re, odd = v[kRadix - 1] * roots[m].im;
      HEADRACE_FFT_UNROLL
      for (int r = 2; r <= kRadix / 2; r++) {
        even = even + v[r] * roots[m * r % kRadix].re;
        odd = odd + v[kRadix - r] * roots[m * r % kRadix].im;
      }
      put(m, even - odd.over_i());
      put(kRadix - m, even + odd.over_i());
    }
  }
}

// Joins transforms of length `span` into ones kRadix times as long. `rest` is size / span.
template <int kRadix, class T, class Team>
HEADRACE_HOST_DEVICE void fft_pass(const Complex<T>* __restrict__ in, Complex<T>* __restrict__ out,
                                   int& span, int& rest, const Complex<float>* roots, Team team) {
  rest /= kRadix;
  const int count = span * rest, advance = team.step() % span;
  Complex<float> own_roots[kRadix] = {};
  if constexpr (kRadix % 2 == 1) {
    HEADRACE_FFT_UNROLL
    for (int r = 1; r < kRadix; r++) own_roots[r] = roots[r * count];
  }
  HEADRACE_NO_UNROLL
  for (int j = team.first(), k = j % span; j < count; j += team.step()) {
    Complex<T> v[kRadix];
    HEADRACE_FFT_UNROLL
    for (int r = 0; r < kRadix; r++) v[r] = in[team.spread(j + r * count)];
    if (span > 1) {
      HEADRACE_FFT_UNROLL
      for (int r = 1; r < kRadix; r++) v[r] = v[r] * roots[k * rest * r];
    }
    const int start = (j - k) * kRadix + k;
    butterfly(v, own_roots,
              [&](int m, const Complex<T>& term) { out[team.spread(start + m * span)] = term; });
    k += advance;
    if (k >= span) k -= span;
  }
  span *= kRadix;
}

// Transforms `size` numbers. The two pointers may trade places; the result is at `data`.
template <class T, class Team>
HEADRACE_HOST_DEVICE void fft_passes(Complex<T>*& data, Complex<T>*& spare, int size,
                                     const Complex<float>* roots, Team team) {
  for (int span = 1, rest = size; rest > 1;) {
    if (rest % 8 == 0 && rest != 16) {
      fft_pass<8>(data, spare, span, rest, roots, team);
    } else if (rest % 4 == 0) {
      fft_pass<4>(data, spare, span, rest, roots, team);
    } else if (rest % 2 == 0) {
      fft_pass<2>(data, spare, span, rest, roots, team);
    } else if (rest % 3 == 0) {
      fft_pass<3>(data, spare, span, rest, roots, team);
    } else if (rest % 5 == 0) {
      fft_pass<5>(data, spare, span, rest, roots, team);
    } else {
      fft_pass<7>(data, spare, span, rest, roots, team);
    }
    std::swap(data, spare);
    team.meet();
  }
}

// Transforms the `shape.length` numbers at `data`, as `fft_passes` does.
template <class T, class Team>
HEADRACE_HOST_DEVICE void fft(Complex<T>*& data, Complex<T>*& spare, const FftShape& shape,
                              const Complex<float>* tables, Team team) {
  const bool convolves = shape.size != shape.length;
  // A convolution multiplies before, between and after two transforms. Conjugating around the
  // second one inverts it.
  HEADRACE_NO_UNROLL
  for (int stage = 0;; stage++) {
    if (convolves) {
      const Complex<float>* factors =
          tables + (stage == 1 ? shape.chirp_spectrum() : shape.chirp());
      const int count = stage == 1 ? shape.size : shape.length;
      for (int j = team.first(); j < shape.size; j += team.step()) {
        Complex<T>& z = data[team.spread(j)];
        z = j >= count ? Complex<T>{} : (stage == 0 ? z : z.conjugate()) * factors[j];
      }
      team.meet();
    }
    if (stage == (convolves ? 2 : 1)) return;
    fft_passes(data, spare, shape.size, tables, team);
  }
}

// Calls `put(bin, its value)` for each bin of the real signal whose transform is at `data`. The
// values of a packed signal come out doubled.
template <class T, class Team, class Put>
HEADRACE_HOST_DEVICE void for_each_bin(const Complex<T>* data, const FftShape& shape,
                                       const Complex<float>* tables, Team team, Put put) {
  const int length = shape.length;
  const bool is_packed = shape.is_packed();
  const Complex<float>* roots = tables + shape.unpacking_roots();
  for (int k = team.first(); k <= length / 2; k += team.step()) {
    const Complex<T> z = data[team.spread(k)];
    if (!is_packed) {
      put(k, z);
      continue;
    }
    const Complex<T> mirrored = data[team.spread(k == 0 ? 0 : length - k)].conjugate();
    const Complex<T> even = z + mirrored, odd = (z - mirrored).over_i() * roots[k];
    put(k, even + odd);
    put(length - k, (even - odd).conjugate());
  }
}

}  // namespace headrace::kernels
