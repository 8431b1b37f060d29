// Tells which container a file is, and whether it is whole.
#pragma once

#include <cstdint>

#include "codecs/common/file_bytes.h"

namespace headrace::codecs::video {

enum class Container : uint8_t { kMp4, kMatroska, kAvi, kTransportStream };

// By the first bytes alone.
bool looks_like_video(const FileBytes& file);

// Throws if it is none of them, or is cut short. FFmpeg would give what is left without a word.
Container whole_container_of(const FileBytes& file);

const char* demuxer_of(Container container);

}  // namespace headrace::codecs::video
