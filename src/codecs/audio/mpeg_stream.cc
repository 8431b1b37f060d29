// MP3 and the other MPEG layers. libsndfile uses the same library, but trusts an estimate of the
// length and seeks only roughly.
#include <mpg123.h>

#include <cstdio>
#include <new>
#include <tuple>
#include <utility>

#include "codecs/audio/stream.h"
#include "codecs/audio/tags.h"
#include "core/error.h"

namespace headrace::codecs {
namespace {

class MpegDecoder {
 public:
  // With `trims`, it leaves out the encoder's delay and padding, if a header tells of them.
  MpegDecoder(const FileBytes& file, bool trims) : cursor_(file) {
    if (!handle_) throw std::bad_alloc();
    // A frame's data may start 511 bytes before it, which at the lowest bit rates is many frames.
    constexpr int kFramesBeforeASeek = 64;
    mpg123_param(get(), MPG123_FLAGS,
                 MPG123_QUIET | MPG123_FORCE_FLOAT | (trims ? MPG123_GAPLESS : 0), 0);
    mpg123_param(get(), MPG123_PREFRAMES, kFramesBeforeASeek, 0);
    mpg123_param(get(), MPG123_RESYNC_LIMIT, -1, 0);
    mpg123_replace_reader_handle(
        get(),
        [](void* self, void* out, size_t size) -> ssize_t {
          return static_cast<FileCursor*>(self)->read(out, static_cast<int64_t>(size));
        },
        [](void* self, off_t to, int whence) -> off_t {
          return static_cast<FileCursor*>(self)->seek(to, whence);
        },
        nullptr);
    check(mpg123_open_handle(get(), &cursor_));
  }

  mpg123_handle* get() const { return handle_.get(); }
  void rethrow() const { cursor_.rethrow(); }

  void check(int result) const {
    rethrow();
    if (result == MPG123_OK) return;
    fail("the audio file is damaged or cut short: {}",
         result == MPG123_ERR ? mpg123_strerror(get()) : "it has no whole MPEG frame");
  }

 private:
  FileCursor cursor_;
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_{mpg123_new(nullptr, nullptr),
                                                                   mpg123_delete};
};

// Walks the headers. Other data, such as a cover image at the end, looks like a frame now and then,
// so only a run of frames after a gap counts as audio.
int64_t count_samples(const FileBytes& file) {
  constexpr int kShortestRun = 8;
  const MpegDecoder walker(file, false);
  std::tuple<int, long, bool> first_format, run_format;
  int64_t samples = 0, run_samples = 0, end = -1, run_end = -1;
  int run = 0;
  bool continues = true;
  while (true) {
    const int result = mpg123_framebyframe_next(walker.get());
    mpg123_frameinfo frame{};
    if ((result != MPG123_OK && result != MPG123_NEW_FORMAT) ||
        mpg123_info(walker.get(), &frame) != MPG123_OK)
      break;
    const std::tuple format{frame.layer, frame.rate, frame.mode == MPG123_M_MONO};
    const int64_t start = mpg123_framepos(walker.get());
    if (end < 0) first_format = run_format = format, run_end = start;
    if (start != run_end || format != run_format) continues = false, run = 0, run_samples = 0;
    run_format = format;
    run_end = start + frame.framesize;
    run_samples += mpg123_spf(walker.get());
    if (!continues && ++run < kShortestRun) continue;

    require(format == first_format,
            "MP3 files whose sample rate or channels change are not supported");
    require(continues || tag_size_at(file, end) > 0,
            "the audio file is damaged: there is no frame at byte {}, but more follow", end);
    samples += std::exchange(run_samples, 0);
    end = run_end;
    continues = true;
  }
  walker.rethrow();
  return samples;
}

class MpegStream final : public AudioStream {
 public:
  explicit MpegStream(const FileBytes& file) : decoder_(std::make_unique<MpegDecoder>(file, true)) {
    start();
    const int64_t found = count_samples(file);

    // Only a header that counts the frames has a delay too. It covers just the first of several
    // files that were joined.
    constexpr int64_t kMostTrimmed = int64_t{2} * 4096;
    long delay = -1;
    mpg123_getstate(decoder_->get(), MPG123_ENC_DELAY, &delay, nullptr);
    const int64_t claimed = mpg123_length(decoder_->get());
    const bool is_counted = delay >= 0 && found <= claimed + kMostTrimmed;
    info_.frames = is_counted ? claimed : found;
    if (is_counted) return;
    decoder_ = std::make_unique<MpegDecoder>(file, false);
    start();
  }

  AudioInfo info() const override { return info_; }
  bool holds_floats() const override { return true; }

  void read(int64_t first, int64_t count, DType /*dtype*/, void* out) override {
    mpg123_handle* handle = decoder_->get();
    if (mpg123_tell(handle) != first && mpg123_seek(handle, first, SEEK_SET) != first)
      decoder_->check(MPG123_ERR);
    const size_t wanted = count * info_.channels * sizeof(float);
    size_t got = 0;
    mpg123_read(handle, out, wanted, &got);
    decoder_->rethrow();
    require(got == wanted, "the audio file is damaged or cut short: it claims {} frames and has {}",
            info_.frames, first + got / sizeof(float) / info_.channels);
  }

 private:
  void start() {
    long rate = 0;
    int encoding = 0;
    decoder_->check(mpg123_getformat(decoder_->get(), &rate, &info_.channels, &encoding));
    info_.sample_rate = static_cast<int>(rate);
  }

  std::unique_ptr<MpegDecoder> decoder_;
  AudioInfo info_;
};

}  // namespace

std::unique_ptr<AudioStream> open_mpeg(const FileBytes& file) {
  return std::make_unique<MpegStream>(file);
}

}  // namespace headrace::codecs
