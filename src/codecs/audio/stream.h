// An open audio file, as one of the libraries decodes it.
#pragma once

#include <cstdint>
#include <memory>

#include "codecs/common/file_bytes.h"
#include "core/dtype.h"

namespace headrace::codecs {

struct AudioInfo {
  int64_t frames = 0;  // a frame is one sample of each channel
  int channels = 0, sample_rate = 0;
};

class AudioStream {
 public:
  virtual ~AudioStream() = default;

  virtual AudioInfo info() const = 0;

  // If so, it can be read only as float32.
  virtual bool holds_floats() const = 0;

  // Exactly the frames that decoding from the start would give. Throws if any is missing.
  virtual void read(int64_t first, int64_t count, DType dtype, void* out) = 0;
};

std::unique_ptr<AudioStream> open_with_sndfile(const FileBytes& file);
std::unique_ptr<AudioStream> open_mpeg(const FileBytes& file);

// `format` names one of FFmpeg's demuxers, and must outlive the stream.
std::unique_ptr<AudioStream> open_with_ffmpeg(const FileBytes& file, const char* format);

}  // namespace headrace::codecs
