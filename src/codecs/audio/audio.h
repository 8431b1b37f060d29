// Decodes audio. The content decides the format, never the file's name.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "codecs/audio/stream.h"
#include "core/dtype.h"
#include "core/shape.h"

namespace headrace::codecs {

struct AudioParams {
  DType dtype = DType::kFloat32;  // from -1 to 1, or the whole range of int16 or int32
  bool downmix = false;           // to the mean of the channels
  double sample_rate = 0;         // in Hz; 0 keeps the file's
  float quality = 50;             // of resampling, from 0 to 100

  // The part to decode, in the file's own frames. It stops where the audio does.
  int64_t first_frame = 0, most_frames = std::numeric_limits<int64_t>::max();
};

// Throws, with the name that operators give the argument, if one has a value that cannot be used.
void check_audio_params(const AudioParams& params);

class AudioFile {
 public:
  // Reads the header. Throws if this is no audio, or is cut short.
  explicit AudioFile(const FileBytes& file);
  ~AudioFile();
  AudioFile(const AudioFile&) = delete;
  AudioFile& operator=(const AudioFile&) = delete;

  const AudioInfo& info() const { return info_; }

  // Of what `decode` writes: frames by channels, or only frames with `downmix`.
  Shape shape(const AudioParams& params) const;
  double sample_rate(const AudioParams& params) const;

  void decode(const AudioParams& params, void* out);

 private:
  int64_t frames_to_read(const AudioParams& params) const;

  std::unique_ptr<AudioStream> stream_;
  AudioInfo info_;
};

}  // namespace headrace::codecs
