// Finds audio files that are cut short, which libsndfile would read as shorter ones.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::codecs {

// Throws if a WAV or Ogg file lacks part of its audio. Passes files of other kinds.
void check_audio_container(std::span<const uint8_t> file);

}  // namespace headrace::codecs
