#include <algorithm>
#include <cstdlib>

#include "codecs/common/thread_block.cuh"
#include "codecs/png/gpu/kernels.h"
#include "core/words.h"

namespace headrace::codecs::png_gpu {
namespace {

constexpr int kRowsAtOnce = 256, kMostChunkWords = 4;

using png::kAverage, png::kNone, png::kPaeth, png::kUp;

// Undoes the filter of one row, a chunk at a time.
template <int kStep>
class RowFilter {
 public:
  static constexpr int kWords = chunk_bytes(kStep) / 4;

  // Neighbouring threads have different filters, so there is one formula for all: Paeth's, with
  // zeros in place of the neighbours that a filter ignores.
  __device__ explicit RowFilter(int filter = kNone)
      : left_mask_(filter == kNone || filter == kUp ? 0 : 0xFF),
        up_mask_(filter >= kUp ? ~0U : 0),
        corner_mask_(filter == kPaeth ? 0xFF : 0),
        averages_(filter == kAverage) {}

  __device__ void undo(uint32_t (&words)[kWords], const uint32_t (&above)[kWords]) {
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      uint32_t word = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int sample = (4 * w + i) % kStep, up = byte_of(above[w] & up_mask_, i);
        const int value = byte_of(words[w], i) + predict(left_[sample], up, corner_[sample]);
        word |= (value & 0xFF) << (8 * i);
        left_[sample] = value & left_mask_;
        corner_[sample] = up & corner_mask_;
      }
      words[w] = word;
    }
  }

 private:
  __device__ int predict(int left, int up, int corner) const {
    const int to_left = abs(up - corner), to_up = abs(left - corner);
    const int to_corner = abs(left + up - 2 * corner);
    const int other = to_up <= to_corner ? up : corner;
    const int nearest = to_left <= std::min(to_up, to_corner) ? left : other;
    return averages_ ? (left + up) >> 1 : nearest;
  }

  int left_mask_;
  uint32_t up_mask_;
  int corner_mask_;
  bool averages_;
  int left_[kStep] = {}, corner_[kStep] = {};
};

using Handovers = uint32_t[2][kMostChunkWords][kRowsAtOnce];

// A thread has every `kRowsAtOnce`th row, and is one chunk behind the thread of the row above,
// which hands its result over. Each chunk is fetched one turn before it is needed.
template <int kStep>
__device__ void run_wavefront(const Job& job, Handovers& handovers) {
  constexpr int kWords = RowFilter<kStep>::kWords;
  const Plan plan = job.plan;
  const uint8_t* const inflated = job.inflated;
  uint32_t *const carried = job.carried_row, *const unfiltered = job.unfiltered;
  const int me = threadIdx.x, rows = plan.rows(), chunks = plan.end_chunk,
            skipped = plan.first_chunk;
  const int period = std::max(chunks, +kRowsAtOnce) + 1;
  const int turns = (rows - 1) / kRowsAtOnce * period + (rows - 1) % kRowsAtOnce + chunks + 1;

  RowFilter<kStep> filter;
  uint32_t fetched[kWords + 1] = {}, fetched_above[kWords] = {};
  int y = me, chunk = -1 - me, filter_type = kNone;
  for (int turn = 0; turn < turns; ++turn) {
    if (y < rows && chunk >= -1 && chunk < chunks) {
      const uint32_t start = y * plan.pitch + 1;
      uint32_t words[kWords], above[kWords];
#pragma unroll
      for (int w = 0; w < kWords; ++w) {
        words[w] = shift_pair_right(fetched[w + 1], fetched[w], 8 * start);
        above[w] = me == 0 || chunk < 0 ? fetched_above[w] : handovers[~turn & 1][w][me - 1];
      }
      if (chunk + 1 < chunks) {
        const uint32_t* next = reinterpret_cast<const uint32_t*>(inflated) + start / 4;
#pragma unroll
        for (int w = 0; w <= kWords; ++w) fetched[w] = next[(chunk + 1) * kWords + w];
#pragma unroll
        for (int w = 0; w < kWords; ++w) {
          if (me == 0 && y > 0) fetched_above[w] = carried[(chunk + 1) * kWords + w];
        }
      }
      if (chunk < 0) {
        filter_type = inflated[start - 1];
      } else {
        if (chunk == 0) {
          if (filter_type > kPaeth) *job.failed = 1;
          filter = RowFilter<kStep>(filter_type);
        }
        filter.undo(words, above);
        const int kept = ((y - plan.window.y) * (chunks - skipped) + chunk - skipped) * kWords;
#pragma unroll
        for (int w = 0; w < kWords; ++w) {
          handovers[turn & 1][w][me] = words[w];
          if (me == kRowsAtOnce - 1) carried[chunk * kWords + w] = words[w];
          if (y >= plan.window.y && chunk >= skipped) unfiltered[kept + w] = words[w];
        }
      }
    }
    if (++chunk == period - 1) {
      chunk = -1;
      y += kRowsAtOnce;
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(kRowsAtOnce) undo_image_filters(const Job* jobs) {
  __shared__ Handovers handovers;
  const Job& job = jobs[blockIdx.x];
  if (has_failed(job)) return;
  switch (job.plan.filter_step) {
    case 1: return run_wavefront<1>(job, handovers);
    case 2: return run_wavefront<2>(job, handovers);
    case 3: return run_wavefront<3>(job, handovers);
    case 4: return run_wavefront<4>(job, handovers);
    case 6: return run_wavefront<6>(job, handovers);
    default: return run_wavefront<8>(job, handovers);
  }
}

}  // namespace

void undo_filters(Jobs jobs, gpu::Stream stream) {
  undo_image_filters<<<jobs.size(), kRowsAtOnce, 0, stream>>>(jobs.data());
}

}  // namespace headrace::codecs::png_gpu
