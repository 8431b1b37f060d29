// Takes the samples out of FFmpeg's audio frames.
#pragma once

#include <cstdint>
#include <type_traits>

#include "codecs/ffmpeg/library.h"
#include "core/error.h"

namespace headrace::codecs::ffmpeg {

// Integer samples fill their type from the top, however many bits they have.
template <class Out, class In>
Out convert_sample(In sample) {
  if constexpr (std::is_floating_point_v<In>) {
    return static_cast<Out>(sample);
  } else {
    constexpr int kSilence = std::is_same_v<In, uint8_t> ? 128 : 0;
    const int32_t wide = (sample - kSilence) * (1 << (32 - 8 * sizeof(In)));
    if constexpr (std::is_floating_point_v<Out>) return static_cast<float>(wide) * 0x1p-31f;
    return static_cast<Out>(wide >> (32 - 8 * sizeof(Out)));
  }
}

template <class In, class Out>
void interleave(const AVFrame& frame, bool is_planar, int64_t first, int64_t count, Out* out) {
  const int64_t channels = frame.ch_layout.nb_channels, step = is_planar ? 1 : channels;
  for (int64_t c = 0; c < channels; ++c) {
    const In* in = reinterpret_cast<const In*>(frame.extended_data[is_planar ? c : 0]) +
                   first * step + (is_planar ? 0 : c);
    for (int64_t i = 0; i < count; ++i) out[i * channels + c] = convert_sample<Out>(in[i * step]);
  }
}

// Writes `count` samples of each channel from `first` on, interleaved. `Out` is int16_t, int32_t or
// float, and must be float if the frame holds floats.
template <class Out>
void copy_samples(const AVFrame& frame, int64_t first, int64_t count, Out* out) {
  switch (frame.format) {
    case AV_SAMPLE_FMT_U8: return interleave<uint8_t>(frame, false, first, count, out);
    case AV_SAMPLE_FMT_S16: return interleave<int16_t>(frame, false, first, count, out);
    case AV_SAMPLE_FMT_S16P: return interleave<int16_t>(frame, true, first, count, out);
    case AV_SAMPLE_FMT_S32: return interleave<int32_t>(frame, false, first, count, out);
    case AV_SAMPLE_FMT_S32P: return interleave<int32_t>(frame, true, first, count, out);
    case AV_SAMPLE_FMT_FLT: return interleave<float>(frame, false, first, count, out);
    case AV_SAMPLE_FMT_FLTP: return interleave<float>(frame, true, first, count, out);
    default: fail("the type of its audio's samples is not supported");
  }
}

}  // namespace headrace::codecs::ffmpeg
