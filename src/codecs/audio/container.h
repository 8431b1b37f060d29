// Looks at what surrounds the audio in a file, where the libraries would misread that.
#pragma once

#include "codecs/audio/bytes.h"

namespace headrace::codecs {

struct AudioContent {
  AudioBytes bytes;  // without the tags before it
  bool is_mpeg = false;
};

// Throws if a WAV or Ogg file lacks part of its audio, or if the format is known and not supported.
AudioContent find_audio(const AudioBytes& file);

}  // namespace headrace::codecs
