// MP3 and the other MPEG layers. libsndfile uses the same library, but trusts an estimate of the
// length and seeks only roughly.
#include <mpg123.h>

#include <cstdio>
#include <new>

#include "codecs/audio/stream.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

class MpegStream final : public AudioStream {
 public:
  explicit MpegStream(const AudioBytes& file) : cursor_(file) {
    if (!decoder_) throw std::bad_alloc();
    // A frame's data may start 511 bytes before it, which at the lowest bit rates is many frames.
    constexpr int kFramesBeforeASeek = 64;
    mpg123_param(decoder_.get(), MPG123_FLAGS, MPG123_QUIET | MPG123_GAPLESS | MPG123_FORCE_FLOAT,
                 0);
    mpg123_param(decoder_.get(), MPG123_PREFRAMES, kFramesBeforeASeek, 0);
    mpg123_replace_reader_handle(
        decoder_.get(),
        [](void* self, void* out, size_t size) -> ssize_t {
          return static_cast<AudioCursor*>(self)->read(out, static_cast<int64_t>(size));
        },
        [](void* self, off_t to, int whence) -> off_t {
          return static_cast<AudioCursor*>(self)->seek(to, whence);
        },
        nullptr);
    check(mpg123_open_handle(decoder_.get(), &cursor_));
    long rate = 0;
    int encoding = 0;
    check(mpg123_getformat(decoder_.get(), &rate, &info_.channels, &encoding));
    info_.sample_rate = static_cast<int>(rate);

    // Only a header that counts the frames has a delay too.
    long delay = -1;
    mpg123_getstate(decoder_.get(), MPG123_ENC_DELAY, &delay, nullptr);
    const int64_t claimed = delay >= 0 ? mpg123_length(decoder_.get()) : 0;
    check(mpg123_scan(decoder_.get()));
    info_.frames = mpg123_length(decoder_.get());
    require(info_.frames >= claimed,
            "the audio file is damaged or cut short: it claims {} frames and has {}", claimed,
            info_.frames);
  }

  AudioInfo info() const override { return info_; }
  bool holds_floats() const override { return true; }

  void read(int64_t first, int64_t count, DType /*dtype*/, void* out) override {
    if (mpg123_tell(decoder_.get()) != first &&
        mpg123_seek(decoder_.get(), first, SEEK_SET) != first)
      check(MPG123_ERR);
    const size_t wanted = count * info_.channels * sizeof(float);
    size_t got = 0;
    const int result = mpg123_read(decoder_.get(), out, wanted, &got);
    cursor_.rethrow();
    require(result != MPG123_NEW_FORMAT,
            "MP3 files whose sample rate or channels change are not supported");
    require(got == wanted, "the audio file is damaged or cut short: it claims {} frames and has {}",
            info_.frames, first + got / sizeof(float) / info_.channels);
  }

 private:
  void check(int result) const {
    cursor_.rethrow();
    if (result == MPG123_OK) return;
    fail("the audio file is damaged or cut short: {}",
         result == MPG123_ERR ? mpg123_strerror(decoder_.get()) : "it has no whole MPEG frame");
  }

  AudioCursor cursor_;
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> decoder_{mpg123_new(nullptr, nullptr),
                                                                    mpg123_delete};
  AudioInfo info_;
};

}  // namespace

std::unique_ptr<AudioStream> open_mpeg(const AudioBytes& file) {
  return std::make_unique<MpegStream>(file);
}

}  // namespace headrace::codecs
