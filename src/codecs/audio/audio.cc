#include "codecs/audio/audio.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codecs/audio/container.h"
#include "codecs/audio/scaling.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/pool.h"
#include "kernels/resample/sinc.h"

namespace headrace::codecs {
namespace {

constexpr int64_t kMostSamplesInByte = 1 << 15;  // above what FLAC makes of silence

// In place. Returns the part of `samples` that holds the result.
std::span<float> downmix(std::span<float> samples, int channels) {
  const size_t frames = samples.size() / channels;
  for (size_t i = 0; i < frames; ++i) {
    const float* frame = &samples[i * channels];
    samples[i] = std::accumulate(frame, frame + channels, 0.f) / channels;
  }
  return samples.first(frames);
}

void store(std::span<float> samples, DType dtype, void* out) {
  const Shape size{std::ssize(samples)};
  const double full = dtype == DType::kInt16 ? INT16_MAX : dtype == DType::kInt32 ? INT32_MAX : 1;
  scale_samples({samples.data(), size, DType::kFloat32}, full, {out, size, dtype});
}

}  // namespace

void check_audio_params(const AudioParams& params) {
  const DType dtype = params.dtype;
  if (dtype != DType::kInt16 && dtype != DType::kInt32 && dtype != DType::kFloat32) {
    fail(ErrorKind::kValue, "`dtype` must be int16, int32 or float32, and is {}", dtype);
  }
  if (!std::isfinite(params.sample_rate) || params.sample_rate < 0) {
    fail(ErrorKind::kValue, "`sample_rate` must be positive, or 0 for the file's, and is {}",
         params.sample_rate);
  }
  kernels::sinc_lobes(params.quality);
}

AudioFile::AudioFile(const FileBytes& file) {
  require(file.size() > 0, "the file is empty");
  stream_ = open_audio(file);
  info_ = stream_->info();
  require(info_.frames <= kMostSamplesInByte * static_cast<int64_t>(file.size()) / info_.channels,
          "the audio file claims {} frames, which its {} bytes cannot hold: it is damaged or cut "
          "short",
          info_.frames, file.size());
}

AudioFile::~AudioFile() = default;

int64_t AudioFile::frames_to_read(const AudioParams& params) const {
  require(params.first_frame >= 0 && params.first_frame <= info_.frames && params.most_frames >= 0,
          "cannot read {} frames from frame {} of audio that has {}", params.most_frames,
          params.first_frame, info_.frames);
  return std::min(params.most_frames, info_.frames - params.first_frame);
}

double AudioFile::sample_rate(const AudioParams& params) const {
  return params.sample_rate > 0 ? params.sample_rate : info_.sample_rate;
}

Shape AudioFile::shape(const AudioParams& params) const {
  check_audio_params(params);
  const int64_t read = frames_to_read(params);
  const int64_t frames = kernels::resampled_length(
      read, {static_cast<double>(info_.sample_rate), sample_rate(params)});
  check_limit(Limit::kRecordBytes, std::max(read, frames) * info_.channels * sizeof(float),
              "the decoded audio");
  return params.downmix ? Shape{frames} : Shape{frames, info_.channels};
}

void AudioFile::decode(const AudioParams& params, void* out) {
  const size_t out_size = shape(params).volume();
  const int64_t frames = frames_to_read(params);
  if (frames == 0) return;
  const bool mixes = params.downmix && info_.channels > 1;
  const bool resamples = sample_rate(params) != info_.sample_rate;
  if (!mixes && !resamples && (params.dtype == DType::kFloat32 || !stream_->holds_floats())) {
    return stream_->read(params.first_frame, frames, params.dtype, out);
  }

  const size_t size = frames * info_.channels;
  const Array<float> decoded = scratch<float>(size);
  std::span<float> samples(decoded.data(), size);
  stream_->read(params.first_frame, frames, DType::kFloat32, samples.data());
  if (mixes) samples = downmix(samples, info_.channels);
  if (!resamples) return store(samples, params.dtype, out);

  const Array<float> buffer = scratch<float>(out_size);
  const std::span<float> resampled(buffer.data(), out_size);
  const kernels::SincParams rates{static_cast<double>(info_.sample_rate), params.sample_rate,
                                  kernels::sinc_lobes(params.quality)};
  kernels::sinc_resample(samples, mixes ? 1 : info_.channels, rates, resampled);
  store(resampled, params.dtype, out);
}

}  // namespace headrace::codecs
