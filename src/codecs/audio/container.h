// Looks at what surrounds the audio in a file, where the libraries would misread that.
#pragma once

#include <memory>

#include "codecs/audio/stream.h"

namespace headrace::codecs {

// Chooses the library by the content. Throws if the container shows that part of the audio is
// missing, or if the format is known and not supported.
std::unique_ptr<AudioStream> open_audio(const FileBytes& file);

}  // namespace headrace::codecs
