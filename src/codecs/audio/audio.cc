#include "codecs/audio/audio.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <shared_mutex>

#include "codecs/audio/container.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/pool.h"
#include "kernels/copy/copy.h"
#include "kernels/resample/sinc.h"

namespace headrace::codecs {
namespace {

void scale_samples(const View& in, float factor, const View& out) {
  auto params = kernels::CopyParams::identity(in.shape);
  params.scale = {factor};
  params.shift = {0};
  kernels::copy({in, out, params});
}

}  // namespace

// Owns libsndfile's state, and is the file that it reads.
class AudioFile::Reader {
 public:
  explicit Reader(std::span<const uint8_t> file) : file_(file) {
    // libsndfile keeps the cause of a failure to open in a global, so learn it with no one about.
    static std::shared_mutex opening;
    if (const std::shared_lock shared(opening); open()) return;
    const std::unique_lock alone(opening);
    if (open()) return;
    require(sf_error(nullptr) != SF_ERR_UNRECOGNISED_FORMAT,
            "the file is not audio: its {} bytes start like no known audio format", file.size());
    fail("the audio file is damaged or cut short: {}", sf_strerror(nullptr));
  }
  ~Reader() { sf_close(audio_); }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  const SF_INFO& header() const { return header_; }

  // libsndfile would round these to integers without scaling them, or let them wrap around.
  bool holds_floats() const {
    const int coding = header_.format & SF_FORMAT_SUBMASK;
    return coding == SF_FORMAT_FLOAT || coding == SF_FORMAT_DOUBLE || coding == SF_FORMAT_VORBIS ||
           coding == SF_FORMAT_OPUS || (header_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
  }

  // Reads to the end.
  int64_t count_frames() {
    const Array<float> dropped = scratch<float>(kFramesAtOnce * header_.channels);
    for (int64_t read = kFramesAtOnce; read == kFramesAtOnce; next_frame_ += read) {
      read = sf_readf_float(audio_, dropped.data(), kFramesAtOnce);
      require_no_error();
    }
    return next_frame_;
  }

  void read(int64_t first, int64_t count, DType dtype, void* out) {
    if (first != next_frame_) {
      require(sf_seek(audio_, first, SEEK_SET) == first,
              "the audio file is damaged or cut short: frame {} cannot be found", first);
    }
    next_frame_ =
        first + (dtype == DType::kInt16   ? sf_readf_short(audio_, static_cast<short*>(out), count)
                 : dtype == DType::kInt32 ? sf_readf_int(audio_, static_cast<int*>(out), count)
                                          : read_floats(static_cast<float*>(out), count));
    require(next_frame_ == first + count,
            "the audio file is damaged or cut short: it claims {} frames and has {}",
            header_.frames, next_frame_);
    require_no_error();
  }

 private:
  static constexpr int64_t kFramesAtOnce = 4096;

  bool open() {
    SF_VIRTUAL_IO calls{on_size, on_seek, on_read, nullptr, on_tell};
    offset_ = 0;
    header_ = {};
    audio_ = sf_open_virtual(&calls, SFM_READ, &header_, this);
    return audio_ != nullptr;
  }

  // 16-bit samples are the usual ones, and libsndfile scales them one at a time.
  int64_t read_floats(float* out, int64_t count) {
    if ((header_.format & SF_FORMAT_SUBMASK) != SF_FORMAT_PCM_16) {
      return sf_readf_float(audio_, out, count);
    }
    const Array<short> words = scratch<short>(kFramesAtOnce * header_.channels);
    int64_t done = 0;
    for (int64_t read = kFramesAtOnce; read == kFramesAtOnce && done < count; done += read) {
      read = sf_readf_short(audio_, words.data(), std::min(kFramesAtOnce, count - done));
      require_no_error();
      const Shape size{read * header_.channels};
      scale_samples({words.data(), size, DType::kInt16}, 0x1p-15f,
                    {out + done * header_.channels, size, DType::kFloat32});
    }
    return done;
  }

  void require_no_error() const {
    if (sf_error(audio_) == SF_ERR_NO_ERROR) return;
    fail("the audio file is damaged or cut short: {}", sf_strerror(audio_));
  }

  static sf_count_t on_size(void* self) { return std::ssize(static_cast<Reader*>(self)->file_); }
  static sf_count_t on_tell(void* self) { return static_cast<Reader*>(self)->offset_; }

  static sf_count_t on_seek(sf_count_t offset, int whence, void* self) {
    const sf_count_t size = on_size(self);
    const sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? on_tell(self) : size;
    return static_cast<Reader*>(self)->offset_ = base + std::clamp(offset, -base, size - base);
  }

  static sf_count_t on_read(void* out, sf_count_t wanted, void* self) {
    auto& reader = *static_cast<Reader*>(self);
    const auto count = std::clamp<sf_count_t>(wanted, 0, on_size(self) - reader.offset_);
    std::copy_n(reader.file_.data() + reader.offset_, count, static_cast<uint8_t*>(out));
    reader.offset_ += count;
    return count;
  }

  std::span<const uint8_t> file_;
  sf_count_t offset_ = 0;
  SF_INFO header_{};
  SNDFILE* audio_ = nullptr;
  int64_t next_frame_ = 0;
};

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

AudioFile::AudioFile(std::span<const uint8_t> file) {
  require(!file.empty(), "the file is empty");
  check_audio_container(file);
  reader_ = std::make_unique<Reader>(file);
  const SF_INFO& header = reader_->header();
  info_ = {header.frames, header.channels, header.samplerate};
  // A FLAC that was written to a pipe does not know its length.
  if (info_.frames == SF_COUNT_MAX) info_.frames = Reader(file).count_frames();
  require(info_.frames <= kMostSamplesInByte * std::ssize(file) / info_.channels,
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
  if (!mixes && !resamples && (params.dtype == DType::kFloat32 || !reader_->holds_floats())) {
    return reader_->read(params.first_frame, frames, params.dtype, out);
  }

  const size_t size = frames * info_.channels;
  const Array<float> decoded = scratch<float>(size);
  std::span<float> samples(decoded.data(), size);
  reader_->read(params.first_frame, frames, DType::kFloat32, samples.data());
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
