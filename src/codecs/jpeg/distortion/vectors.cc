// JPEG's lossy steps on the CPU, 16 rows at a time. Each lane of a vector works on a block of its
// own, so nothing is transposed.
#include <algorithm>
#include <cstring>
#include <vector>

#include "codecs/jpeg/cpu/rows.h"
#include "codecs/jpeg/distortion/steps.h"

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codecs/jpeg/distortion/vectors.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "codecs/jpeg/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::codecs::jpeg_distortion::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS

namespace hn = hwy::HWY_NAMESPACE;
namespace rows = jpeg_cpu;
using rows::HWY_NAMESPACE::d32, rows::HWY_NAMESPACE::d8;
using rows::HWY_NAMESPACE::V32, rows::HWY_NAMESPACE::V8;

constexpr int kBytes = hn::MaxLanes(d8), kStripRows = 16;

// The compiler's own vectors, which mix with numbers as the shared steps need.
using Words [[gnu::vector_size(kBytes)]] = int32_t;

HWY_INLINE Words words_of(V8 bytes) { return reinterpret_cast<Words>(bytes.raw); }
HWY_INLINE V32 lanes_of(Words words) { return V32{reinterpret_cast<decltype(V32::raw)>(words)}; }

// From kBytes pixels of each of two rows.
HWY_FLATTEN void sample_vectors(const uint8_t* const (&pixels)[2], uint8_t* const (&lumas)[2],
                                uint8_t* cb_out, uint8_t* cr_out) {
  Words cb[] = {Words{} + kEvenChromaBias, Words{} + kOddChromaBias}, cr[] = {cb[0], cb[1]};
  HWY_UNROLL(2)
  for (int row = 0; row < 2; row++) {
    V8 r, g, b;
    hn::LoadInterleaved3(d8, pixels[row], r, g, b);
    Words levels{};
    HWY_UNROLL(4)
    for (int i = 0; i < 4; i++) {
      Words level;
      split_color<Words>(words_of(r) >> 8 * i & 255, words_of(g) >> 8 * i & 255,
                         words_of(b) >> 8 * i & 255, level, cb[i / 2], cr[i / 2]);
      levels |= level << 8 * i;
    }
    std::memcpy(lumas[row], &levels, kBytes);
  }
  const auto store = [](const Words* sums, uint8_t* out) HWY_ATTR {
    const hn::Half<decltype(d8)> half;
    const auto both = hn::BitCast(hn::ScalableTag<int16_t>(), lanes_of(sums[0] | sums[1] << 16));
    hn::StoreU(hn::DemoteTo(half, hn::ShiftRight<2>(both)), half, out);
  };
  store(cb, cb_out);
  store(cr, cr_out);
}

// Eight rows, in whole runs of 2 * kBytes samples.
HWY_FLATTEN void requantize_rows(uint8_t* first, size_t pitch, int width,
                                 const Quantizer& quantizer) {
  for (int x = 0; x < width; x += 2 * kBytes) {
    Words block[64];
    for (int y = 0; y < 8; y++) {
      const uint8_t* row = first + y * pitch + x;
      const auto low = hn::BitCast(d32, hn::LoadU(d8, row));
      const auto high = hn::BitCast(d32, hn::LoadU(d8, row + kBytes));
      const auto even = hn::InterleaveLower(low, high), odd = hn::InterleaveUpper(d32, low, high);
      const Words halves[] = {words_of(hn::BitCast(d8, hn::InterleaveLower(even, odd))),
                              words_of(hn::BitCast(d8, hn::InterleaveUpper(d32, even, odd)))};
      HWY_UNROLL(8)
      for (int i = 0; i < 8; i++) block[8 * y + i] = halves[i / 4] >> 8 * (i % 4) & 255;
    }
    requantize(block, quantizer);
    for (int y = 0; y < 8; y++) {
      const auto pack = [](const Words* four) HWY_ATTR {
        const auto pair = [four](int i) HWY_ATTR {
          return rows::HWY_NAMESPACE::narrow<0>(lanes_of(four[i]), lanes_of(four[i + 2]));
        };
        return hn::BitCast(d32, rows::HWY_NAMESPACE::clamp_and_interleave(pair(0), pair(1)));
      };
      const V32 left = pack(block + 8 * y), right = pack(block + 8 * y + 4);
      uint8_t* row = first + y * pitch + x;
      hn::StoreU(hn::BitCast(d8, hn::InterleaveLower(left, right)), d8, row);
      hn::StoreU(hn::BitCast(d8, hn::InterleaveUpper(d32, left, right)), d8, row + kBytes);
    }
  }
}

// The samples of two strips in turn, since smoothing looks across the line between them.
class Strips {
 public:
  explicit Strips(const Image& image)
      : image_(image),
        pitch_((image.width / (4 * kBytes) + 1) * 4 * kBytes + rows::kRowSlack),
        samples_((kRows + 3) * pitch_) {}

  void load(int top) {
    const int last = image_.chroma.bottom;
    for (int row = top / 2; row < (top + kStripRows) / 2; row++) {
      if (row <= last) {
        sample_rows(row);
        continue;
      }
      for (int c : {0, 1}) std::memcpy(chroma(c, row), chroma(c, last), image_.chroma.pitch());
      for (int y : {2 * row, 2 * row + 1})
        std::memcpy(luma(y), luma(2 * last + 1), image_.luma.pitch());
    }
    for (int y = top; y < std::min(top + kStripRows, image_.height); y += 8) {
      requantize_rows(luma(y), pitch_, image_.width, image_.quantizers->luma);
    }
    const int right = image_.chroma.right;
    for (int c : {0, 1}) {
      requantize_rows(chroma(c, top / 2), pitch_, right + 1, image_.quantizers->chroma);
      for (int row = top / 2; row < (top + kStripRows) / 2; row++) {
        uint8_t* samples = chroma(c, row);
        samples[-1] = samples[0];
        samples[right + 1] = samples[right];
      }
    }
  }

  void write_row(int y, uint8_t* out) {
    const int far = std::clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, image_.chroma.bottom);
    uint8_t* smooth[] = {line(kRows), line(kRows + 1)};
    for (int c : {0, 1}) {
      rows::smooth_both_ways(chroma(c, y / 2), chroma(c, far), image_.chroma.right + 1, smooth[c]);
    }
    rows::pack_row(luma(y), smooth[0], smooth[1], image_.width, rows::Packing::kYCbCrToRgb, out);
  }

 private:
  static constexpr int kRows = 4 * kStripRows;  // of luma and chroma

  uint8_t* line(int index) { return &samples_[(index + 1) * pitch_]; }
  uint8_t* luma(int y) { return line(y % (2 * kStripRows)); }
  uint8_t* chroma(int c, int row) { return line((2 + c) * kStripRows + row % kStripRows); }

  void sample_rows(int row) {
    const int width = image_.width;
    for (int x = 0; x < width; x += kBytes) {
      const uint8_t* pixels[2];
      uint8_t edge[2][3 * kBytes];
      for (int i : {0, 1}) {
        const size_t y = std::min(2 * row + i, image_.height - 1);
        pixels[i] = image_.in + 3 * (y * width + x);
        const int bytes = 3 * (width - x);
        if (bytes >= 3 * kBytes) continue;
        std::memcpy(edge[i], pixels[i], bytes);
        for (int k = bytes; k < 3 * kBytes; k += 3)
          std::memcpy(edge[i] + k, pixels[i] + bytes - 3, 3);
        pixels[i] = edge[i];
      }
      sample_vectors(pixels, {luma(2 * row) + x, luma(2 * row + 1) + x}, chroma(0, row) + x / 2,
                     chroma(1, row) + x / 2);
    }
  }

  const Image& image_;
  size_t pitch_;
  std::vector<uint8_t> samples_;
};

bool distort_strips(const Image& image, uint8_t* out) {
  Strips strips(image);
  for (int top = 0, y = 0; top < image.height; top += kStripRows) {
    strips.load(top);
    // A strip's last row waits for the chroma below it.
    const int end = top + kStripRows >= image.height ? image.height : top + kStripRows - 1;
    for (; y < end; y++) strips.write_row(y, out + size_t{3} * image.width * y);
  }
  return true;
}

#else

bool distort_strips(const Image& /*image*/, uint8_t* /*out*/) { return false; }

#endif

}  // namespace
}  // namespace headrace::codecs::jpeg_distortion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::codecs::jpeg_distortion {

HWY_EXPORT(distort_strips);

bool distort_in_vectors(const Image& image, uint8_t* out) {
  return HWY_DYNAMIC_DISPATCH(distort_strips)(image, out);
}

}  // namespace headrace::codecs::jpeg_distortion
#endif
