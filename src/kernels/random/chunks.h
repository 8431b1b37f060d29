// The draws of draws.h for consecutive elements, with the CPU's vectors.
#pragma once

#include <array>
#include <cstdint>

namespace headrace::kernels::noise {

// The loops round `count` up to whole vectors, which a chunk has room for.
constexpr int kChunk = 1024;

template <class T>
struct alignas(64) Chunk : std::array<T, kChunk> {};

// `first` is an element's index, and a multiple of kChunk.
void draw_words(uint64_t stream, int64_t first, int count, Chunk<uint32_t>& words);

void words_to_normals(const Chunk<uint32_t>& words, int count, Chunk<float>& normals);

// The count is 0 where the rate is not in (0, kMaxSummedRate].
void words_to_poisson(const Chunk<uint32_t>& words, const Chunk<float>& rates, int count,
                      Chunk<float>& counts);

}  // namespace headrace::kernels::noise
