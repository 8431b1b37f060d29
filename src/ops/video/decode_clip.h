// Video operators only cut clips out of files, as packets. The graph appends the decoder.
#pragma once

#include <span>
#include <vector>

#include "codecs/video/clip.h"
#include "op/sample.h"
#include "op/schema.h"

namespace headrace {

// For `OpSchema::sequels`.
std::vector<Sequel> decoder_of_clips(OpSpec& spec);

// Fills the first output.
void give_clip(Sample& sample, const codecs::FileBytes& file, const codecs::video::Index& index,
               std::span<const int> frames, const codecs::video::ClipColors& colors);

// The time of each frame, or -1 for padding.
void give_times(Sample& sample, int output, const codecs::video::Index& index,
                std::span<const int> frames);

// The audio from the earliest of the frames to the end of the latest, and in the next output its
// rate.
void give_audio(Sample& sample, int output, const codecs::FileBytes& file,
                const codecs::video::Index& index, std::span<const int> frames);

}  // namespace headrace
