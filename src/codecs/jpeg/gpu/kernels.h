// The launches of the GPU's JPEG decoder, and how each cuts a batch into thread blocks.
#pragma once

#include <cstdint>
#include <span>

#include "codecs/jpeg/gpu/job.h"
#include "codecs/jpeg/gpu/progressive_job.h"
#include "codecs/jpeg/gpu/unstuff.h"
#include "core/gpu.h"

namespace headrace::codecs::jpeg_gpu {

// The work of one thread block. Tiles of a kind are equal, whatever the sizes of the images.
struct Tile {
  uint32_t job;
  uint32_t first : 30;  // group, piece, block or row
  uint32_t component : 2;
};

constexpr uint32_t kGroupsPerTile = 512;
constexpr uint32_t kPiecesPerTile = 192;  // with three pairs of tables, just within 64 KiB
// A stretch is the larger tile of the step in which most pieces need no work.
constexpr uint32_t kPiecesPerStretch = 512;
constexpr uint32_t kBlocksPerTile = 128;
constexpr uint32_t kRowsPerTile = 16;

// All in GPU memory.
using Jobs = std::span<const Job>;
using Tiles = std::span<const Tile>;
using SegmentTasks = std::span<const SegmentTask>;

// `tallies` is working memory, with room for one for each tile.
void unstuff(Jobs jobs, Tiles group_tiles, Tally* tallies, gpu::Stream stream);

// No job has more than `most_pairs` pairs of tables.
void build_tables(Jobs jobs, uint32_t most_pairs, gpu::Stream stream);
void index_blocks(Jobs jobs, Tiles piece_tiles, Tiles stretches, uint32_t most_pairs,
                  gpu::Stream stream);

void decode_blocks(Jobs jobs, Tiles block_tiles, gpu::Stream stream);

// These three take the place of all those for progressive images, each of which has a progression.
// The first takes the segments of turn 0. The second takes the others, in the order of their turns,
// and a counter that is zero.
void read_first_scans(Jobs jobs, const Progression* progressions, SegmentTasks tasks,
                      gpu::Stream stream);
void read_refining_scans(Jobs jobs, const Progression* progressions, SegmentTasks tasks,
                         uint32_t* started, gpu::Stream stream);
void transform_blocks(Jobs jobs, const Progression* progressions, Tiles block_tiles,
                      gpu::Stream stream);

void write_pixels(Jobs jobs, Tiles row_tiles, gpu::Stream stream);

}  // namespace headrace::codecs::jpeg_gpu
