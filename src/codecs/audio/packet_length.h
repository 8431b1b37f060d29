// How many frames a packet of lossless audio holds, by its own header. A container's times can be
// rounded, trimmed or missing.
#pragma once

#include <cstdint>
#include <span>

namespace headrace::codecs {

int64_t flac_packet_length(std::span<const uint8_t> packet);

// `config` is the track's "alac" box.
int64_t alac_packet_length(std::span<const uint8_t> packet, std::span<const uint8_t> config);

}  // namespace headrace::codecs
