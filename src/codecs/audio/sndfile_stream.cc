#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <shared_mutex>

#include "codecs/audio/scaling.h"
#include "codecs/audio/stream.h"
#include "core/error.h"
#include "core/pool.h"

namespace headrace::codecs {
namespace {

class SndfileStream final : public AudioStream {
 public:
  explicit SndfileStream(const FileBytes& file) : cursor_(file) {
    // libsndfile keeps the cause of a failure to open in a global, so learn it with no one about.
    static std::shared_mutex opening;
    if (const std::shared_lock shared(opening); open()) return;
    const std::unique_lock alone(opening);
    if (open()) return;
    cursor_.rethrow();
    require(sf_error(nullptr) != SF_ERR_UNRECOGNISED_FORMAT,
            "the file is not audio: its {} bytes start like no known audio format", file.size());
    fail("the audio file is damaged or cut short: {}", sf_strerror(nullptr));
  }
  ~SndfileStream() override { sf_close(audio_); }
  SndfileStream(const SndfileStream&) = delete;
  SndfileStream& operator=(const SndfileStream&) = delete;

  AudioInfo info() const override { return {header_.frames, header_.channels, header_.samplerate}; }

  // libsndfile would round these to integers without scaling them, or let them wrap around.
  bool holds_floats() const override {
    return coding() == SF_FORMAT_FLOAT || coding() == SF_FORMAT_DOUBLE ||
           coding() == SF_FORMAT_VORBIS || coding() == SF_FORMAT_OPUS ||
           (header_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
  }

  void set_length(int64_t frames) { header_.frames = frames; }

  // Decodes and drops up to `count` frames. Returns the position.
  int64_t skip(int64_t count) {
    const Array<float> dropped = scratch<float>(kFramesAtOnce * header_.channels);
    for (int64_t read = 1; read > 0 && count > 0; next_frame_ += read, count -= read) {
      read = sf_readf_float(audio_, dropped.data(), std::min(count, kFramesAtOnce));
      require_no_error();
    }
    return next_frame_;
  }

  void read(int64_t first, int64_t count, DType dtype, void* out) override {
    if (first != next_frame_) seek(first);
    next_frame_ =
        first + (dtype == DType::kInt16   ? sf_readf_short(audio_, static_cast<short*>(out), count)
                 : dtype == DType::kInt32 ? sf_readf_int(audio_, static_cast<int*>(out), count)
                                          : read_floats(static_cast<float*>(out), count));
    cursor_.rethrow();
    require(next_frame_ == first + count,
            "the audio file is damaged or cut short: it claims {} frames and has {}",
            header_.frames, next_frame_);
    require_no_error();
  }

 private:
  static constexpr int64_t kFramesAtOnce = 4096;

  int coding() const { return header_.format & SF_FORMAT_SUBMASK; }

  bool open() {
    static constexpr auto kCursor = [](void* self) { return static_cast<FileCursor*>(self); };
    SF_VIRTUAL_IO calls{[](void* self) -> sf_count_t { return kCursor(self)->size(); },
                        [](sf_count_t to, int whence, void* self) -> sf_count_t {
                          return kCursor(self)->seek(to, whence);
                        },
                        [](void* out, sf_count_t size, void* self) -> sf_count_t {
                          return kCursor(self)->read(out, size);
                        },
                        nullptr, [](void* self) -> sf_count_t { return kCursor(self)->tell(); }};
    cursor_.seek(0, SEEK_SET);
    header_ = {};
    audio_ = sf_open_virtual(&calls, SFM_READ, &header_, &cursor_);
    return audio_ != nullptr;
  }

  void seek(int64_t frame) {
    // libsndfile misses a frame in the last page of Vorbis, whose end is trimmed.
    constexpr int64_t kLongestPage = int64_t{256} * 4096;
    const int64_t landing = coding() == SF_FORMAT_VORBIS
                                ? std::clamp<int64_t>(header_.frames - kLongestPage, 0, frame)
                                : frame;
    if (landing != next_frame_) next_frame_ = sf_seek(audio_, landing, SEEK_SET);
    cursor_.rethrow();
    require(next_frame_ == landing && skip(frame - landing) == frame,
            "the audio file is damaged or cut short: frame {} cannot be found", frame);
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
    cursor_.rethrow();
    if (sf_error(audio_) == SF_ERR_NO_ERROR) return;
    require(std::strstr(sf_strerror(audio_), "channel changed") == nullptr,
            "FLAC files whose channels change are not supported");
    fail("the audio file is damaged or cut short: {}", sf_strerror(audio_));
  }

  FileCursor cursor_;
  SF_INFO header_{};
  SNDFILE* audio_ = nullptr;
  int64_t next_frame_ = 0;
};

}  // namespace

std::unique_ptr<AudioStream> open_with_sndfile(const FileBytes& file) {
  auto stream = std::make_unique<SndfileStream>(file);
  // A FLAC that was written to a pipe does not know its length.
  if (stream->info().frames == SF_COUNT_MAX)
    stream->set_length(SndfileStream(file).skip(SF_COUNT_MAX));
  return stream;
}

}  // namespace headrace::codecs
