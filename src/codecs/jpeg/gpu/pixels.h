// Turns planes of samples into the window's pixels, four at a time, as libjpeg would.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "codecs/common/color.h"
#include "codecs/jpeg/gpu/bits.h"
#include "codecs/jpeg/gpu/job.h"

namespace headrace::codecs::jpeg_gpu {

// Gives a component's values along one row of the image. Past its plane, the edge repeats.
class RowSampler {
 public:
  RowSampler() = default;
  HEADRACE_HOST_DEVICE RowSampler(const Plane& plane, const uint8_t* samples, int y)
      : left_(plane.left),
        last_(plane.right - plane.left),
        step_(plane.step_x),
        smooth_x_(plane.smooth_x),
        smooth_y_(plane.smooth_y),
        lower_(y % 2 != 0) {
    const int near = plane.step_y <= 2 ? y >> (plane.step_y - 1) : y / plane.step_y;
    const int far = std::max(plane.top, std::min(lower_ ? near + 1 : near - 1, plane.bottom));
    near_ = samples + static_cast<size_t>(near - plane.top) * plane.pitch();
    to_far_ = (far - near) * plane.pitch();
  }

  // Each of `threads` does its share.
  HEADRACE_HOST_DEVICE void prefetch_row(int thread, int threads) const {
    constexpr int kSector = 32;
    HEADRACE_NO_UNROLL
    for (int at = kSector * thread; at <= last_; at += kSector * threads) prefetch(near_ + at);
  }

  // Whether it has a sample for each pixel or, with `halved`, is smoothed from one for each 2x2.
  HEADRACE_HOST_DEVICE bool is(bool halved) const {
    return step_ == (halved ? 2 : 1) && smooth_x_ == halved && smooth_y_ == halved;
  }
  HEADRACE_HOST_DEVICE void assume(bool halved) {
    step_ = halved ? 2 : 1;
    smooth_x_ = smooth_y_ = halved;
  }

  // A byte for each of the four pixels from `x`. `kInside` says that no edge of the plane is near.
  template <bool kInside>
  HEADRACE_HOST_DEVICE uint32_t four_from(int x) const {
    if (smooth_x_) return smooth_across<kInside>(x);
    if (step_ > 1) return gather(near_, [&](int i) { return (x + i) / step_; });
    const uint32_t near = load<kInside>(near_, x);
    if (!smooth_y_) return near;
    const uint32_t far = load<kInside>(near_ + to_far_, x), bias = lower_ ? 0x00020002 : 0x00010001;
    const uint32_t even = (3 * even_bytes(near) + even_bytes(far) + bias) >> 2;
    const uint32_t odd = (3 * even_bytes(near >> 8) + even_bytes(far >> 8) + bias) >> 2;
    return even_bytes(even) | even_bytes(odd) << 8;
  }

 private:
  // Leaves each room for arithmetic on both at once.
  HEADRACE_HOST_DEVICE static uint32_t even_bytes(uint32_t word) { return word & 0x00FF00FF; }

  template <class Column>
  HEADRACE_HOST_DEVICE uint32_t gather(const uint8_t* row, const Column& column) const {
    uint32_t four = 0;
    HEADRACE_UNROLL
    for (int i = 0; i < 4; ++i) {
      four |= uint32_t{row[std::max(0, std::min(column(i) - left_, last_))]} << (8 * i);
    }
    return four;
  }

  template <bool kInside>
  HEADRACE_HOST_DEVICE uint32_t load(const uint8_t* row, int column) const {
    const int at = column - left_;
    if (!kInside && (at < 0 || at + 3 > last_)) {
      return gather(row, [&](int i) { return column + i; });
    }
    const uint8_t* word = row + (at & ~3);
    return shift_pair_right(load_aligned<uint32_t>(word + 4), load_aligned<uint32_t>(word), 8 * at);
  }

  // Each way, a pixel is three parts its own sample and one part the next nearest.
  template <bool kInside>
  HEADRACE_HOST_DEVICE uint32_t smooth_across(int x) const {
    const int column = (x - 1) >> 1;
    const uint32_t near = load<kInside>(near_, column);
    const uint32_t far = smooth_y_ ? load<kInside>(near_ + to_far_, column) : near;
    const uint32_t columns_0_2 = 3 * even_bytes(near) + even_bytes(far);
    const uint32_t columns_1_3 = 3 * even_bytes(near >> 8) + even_bytes(far >> 8);
    const uint32_t columns_0_1 = (columns_0_2 & 0xFFFF) | columns_1_3 << 16;
    const uint32_t columns_1_2 = (columns_1_3 & 0xFFFF) | (columns_0_2 & 0xFFFF0000);
    const uint32_t columns_2_3 = columns_0_2 >> 16 | (columns_1_3 & 0xFFFF0000);

    // Pixels of even x look to the left, and the others to the right. They round differently.
    const uint32_t left_bias = smooth_y_ ? 0x00080008 : 0x00040004;
    const uint32_t right_bias = smooth_y_ ? 0x00070007 : 0x00080008;
    const bool starts_even = (x & 1) == 0;
    const uint32_t leftward = even_bytes((3 * columns_1_2 + columns_0_1 + left_bias) >> 4);
    const uint32_t rightward =
        even_bytes(((starts_even ? 3 * columns_1_2 + columns_2_3 : 3 * columns_0_1 + columns_1_2) +
                    right_bias) >>
                   4);
    return starts_even ? leftward | rightward << 8 : rightward | leftward << 8;
  }

  const uint8_t* near_;  // the row of samples that the pixels lie in
  int to_far_;           // bytes from there to the next nearest
  int left_, last_, step_;
  bool smooth_x_, smooth_y_, lower_;
};

// Writes one row of the window, in groups of four pixels that start at aligned words.
class RowWriter {
 public:
  HEADRACE_HOST_DEVICE RowWriter(const Job& job, int row)
      : window_x_(job.plan.window.x),
        width_(job.plan.window.width),
        channels_(job.plan.channels),
        type_(job.plan.type),
        in_color_(job.plan.plane_count > 1),
        stored_as_rgb_(job.plan.stored_as_rgb),
        out_(job.out + static_cast<size_t>(row) * width_ * channels_) {
    HEADRACE_UNROLL
    for (int c = 0; c < kMostComponents; ++c) {
      if (c == 0 || in_color_) {
        samplers_[c] = {job.plan.planes[c], job.samples[c], job.plan.window.y + row};
      }
    }
    const auto misalignment = static_cast<int>(reinterpret_cast<uintptr_t>(out_) % 4);
    lead_ = channels_ == 1 ? misalignment : (4 - misalignment) % 4;
  }

  // Each of `threads` writes its share of the row.
  HEADRACE_HOST_DEVICE void write(int thread, int threads) const {
    HEADRACE_UNROLL
    for (int c = 0; c < kMostComponents; ++c) {
      if (c == 0 || in_color_) samplers_[c].prefetch_row(thread, threads);
    }
    // The groups from 1 to before `inner_end` reach no edge, even with smoothing.
    const int groups = (lead_ + width_ + 3) / 4, inner_end = std::max(1, (lead_ + width_ - 2) / 4);
    int done = 0;
    if (is_common(false)) {
      assuming_common(false).write_inside(1 + thread, inner_end, threads);
      done = inner_end - 1;
    } else if (is_common(true)) {
      assuming_common(true).write_inside(1 + thread, inner_end, threads);
      done = inner_end - 1;
    }
    for (int i = thread; i < groups - done; i += threads) write_group<false>(i == 0 ? 0 : i + done);
  }

 private:
  static constexpr uint32_t kNoChroma = 0x80808080;

  // RGB from 4:4:4 or, with `halved`, from 4:2:0.
  HEADRACE_HOST_DEVICE bool is_common(bool halved) const {
    return type_ == ImageType::kRgb && in_color_ && !stored_as_rgb_ && samplers_[0].is(false) &&
           samplers_[1].is(halved) && samplers_[2].is(halved);
  }

  // The same writer with constants, so that the compiler drops all other cases.
  HEADRACE_HOST_DEVICE RowWriter assuming_common(bool halved) const {
    RowWriter writer = *this;
    writer.type_ = ImageType::kRgb;
    writer.channels_ = 3;
    writer.in_color_ = true;
    writer.stored_as_rgb_ = false;
    writer.samplers_[0].assume(false);
    writer.samplers_[1].assume(halved);
    writer.samplers_[2].assume(halved);
    return writer;
  }

  HEADRACE_HOST_DEVICE void write_inside(int first, int end, int step) const {
    HEADRACE_NO_UNROLL
    for (int group = first; group < end; group += step) write_group<true>(group);
  }

  template <bool kInside>
  HEADRACE_HOST_DEVICE void write_group(int group) const {
    const int x = 4 * group - lead_, column = window_x_ + x;
    const uint32_t first = samplers_[0].four_from<kInside>(column);
    uint32_t words[3] = {first};
    if (in_color_) {
      convert(first, samplers_[1].four_from<kInside>(column),
              samplers_[2].four_from<kInside>(column), words);
    } else if (channels_ == 3) {
      convert(first, kNoChroma, kNoChroma, words);
    }
    if (channels_ == 1) {
      store<1, kInside>(x, words);
    } else {
      store<3, kInside>(x, words);
    }
  }

  // From four values of each component to four packed pixels.
  HEADRACE_HOST_DEVICE void convert(uint32_t first, uint32_t second, uint32_t third,
                                    uint32_t (&words)[3]) const {
    Rgb p[4];
    HEADRACE_UNROLL
    for (int i = 0; i < 4; ++i) {
      p[i] = {byte_of(first, i), byte_of(second, i), byte_of(third, i)};
      if (!stored_as_rgb_) p[i] = jpeg_ycbcr_to_rgb(p[i].r, p[i].g, p[i].b);
    }
    if (type_ == ImageType::kGray) {
      constexpr ColorMix kGray = gray_mix();
      words[0] = pack_clamped(kGray(p[0]), kGray(p[1]), kGray(p[2]), kGray(p[3]));
      return;
    }
    if (type_ == ImageType::kBgr || type_ == ImageType::kYCbCr) {
      HEADRACE_UNROLL
      for (Rgb& pixel : p)
        pixel = type_ == ImageType::kBgr ? Rgb{pixel.b, pixel.g, pixel.r} : to_studio(pixel);
    }
    words[0] = pack_clamped(p[0].r, p[0].g, p[0].b, p[1].r);
    words[1] = pack_clamped(p[1].g, p[1].b, p[2].r, p[2].g);
    words[2] = pack_clamped(p[2].b, p[3].r, p[3].g, p[3].b);
  }

  HEADRACE_HOST_DEVICE static Rgb to_studio(Rgb unclamped) {
    constexpr ColorMix kY = studio_y_mix(), kCb = studio_cb_mix(), kCr = studio_cr_mix();
    const uint32_t bytes = pack_clamped(unclamped.r, unclamped.g, unclamped.b, 0);
    const Rgb pixel{byte_of(bytes, 0), byte_of(bytes, 1), byte_of(bytes, 2)};
    return {kY(pixel), kCb(pixel), kCr(pixel)};
  }

  template <int kChannels, bool kInside>
  HEADRACE_HOST_DEVICE void store(int x, const uint32_t (&words)[3]) const {
    if (kInside || (x >= 0 && x + 4 <= width_)) {
      HEADRACE_UNROLL
      for (int i = 0; i < kChannels; ++i) store_aligned(out_ + kChannels * x + 4 * i, words[i]);
    } else {
      HEADRACE_UNROLL
      for (int i = 0; i < 4 * kChannels; ++i) {
        const int pixel = x + i / kChannels;
        if (pixel >= 0 && pixel < width_) out_[kChannels * x + i] = byte_of(words[i / 4], i % 4);
      }
    }
  }

  int window_x_, width_, channels_;
  ImageType type_;
  bool in_color_, stored_as_rgb_;
  uint8_t* out_;
  int lead_;  // pixels that the first group has before the row
  RowSampler samplers_[kMostComponents] = {};
};

}  // namespace headrace::codecs::jpeg_gpu
