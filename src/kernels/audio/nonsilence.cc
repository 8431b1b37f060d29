#include "kernels/audio/nonsilence.h"

#include <algorithm>
#include <climits>

#include "core/pool.h"
#include "kernels/audio/signal_loops.h"
#include "kernels/copy/convert.h"

namespace headrace::kernels {
namespace {

// The energy of each chunk of the signal, were it `delay` elements late.
Array<double> delayed_energies(const float* signal, int64_t size, int64_t chunks, int64_t delay) {
  Array<double> energies = scratch<double>(chunks);
  for (int64_t chunk = 0; chunk < chunks;) {
    const int64_t start = chunk * kEnergyChunk - delay;
    const int64_t whole = start < 0 ? 0 : std::min((size - start) / kEnergyChunk, chunks - chunk);
    if (whole > 0) {
      energies_loop(signal + start, whole, kEnergyChunk, &energies[chunk]);
      chunk += whole;
      continue;
    }
    double& energy = energies[chunk++] = 0;
    for (int64_t i = std::max<int64_t>(start, 0); i < std::min(start + kEnergyChunk, size); i++) {
      energy += double{signal[i]} * signal[i];
    }
  }
  return energies;
}

Array<ChunkEnergy> measure_chunks(const float* signal, int64_t size, int64_t count, int window) {
  const int64_t lag = window / kEnergyChunk, rest = window % kEnergyChunk;
  const Array<double> own = delayed_energies(signal, size, count, 0);
  const Array<double> delayed = rest == 0 ? own : delayed_energies(signal, size, count, rest);
  const double *entering = own.data(), *leaving = delayed.data();
  Array<ChunkEnergy> result = scratch<ChunkEnergy>(count);
  ChunkEnergy* chunks = result.data();
  double energy = 0;
  for (int64_t chunk = 0; chunk < count; chunk++) {
    chunks[chunk] = {energy, entering[chunk]};
    energy += entering[chunk] - (chunk >= lag ? leaving[chunk - lag] : 0);
  }
  return result;
}

}  // namespace

void find_nonsilence(const NonsilenceJob& job) {
  const NonsilenceParams& params = job.params;
  const int64_t size = job.in.shape.volume(), count = (size + kEnergyChunk - 1) / kEnergyChunk;
  const float* signal = job.in.as<const float>();
  Array<float> converted;
  if (job.in.dtype != DType::kFloat32) {
    converted = scratch<float>(size);
    signal = converted.data();
    Converter(job.in.dtype, DType::kFloat32, false)(
        job.in.as<uint8_t>(), reinterpret_cast<uint8_t*>(converted.data()), size, {});
  }
  const Array<ChunkEnergy> measured = measure_chunks(signal, size, count, params.window);
  const ChunkEnergy* chunks = measured.data();
  const auto walk = [&](int64_t chunk, auto visit) {
    walk_chunk(
        chunk, chunks[chunk].before, size, params.window, [=](int64_t i) { return signal[i]; },
        visit);
  };

  double highest = 0;
  if (params.reference == 0) {
    for (int64_t chunk = 0; chunk < count; chunk++) {
      highest = std::max(highest, chunks[chunk].before);
    }
    for (int64_t chunk = 0; chunk < count; chunk++) {
      if (chunks[chunk].bound() <= highest) continue;
      walk(chunk, [&](int /*i*/, double energy) { highest = std::max(highest, energy); });
    }
  }

  const double threshold = silence_threshold(params, highest);
  int first = INT_MAX, last = -1;
  const auto is_loud = [&](int64_t chunk) {
    bool found = false;
    if (chunks[chunk].bound() < threshold) return found;
    walk(chunk, [&](int i, double energy) {
      if (!(energy >= threshold)) return;
      first = std::min(first, i);
      last = std::max(last, i);
      found = true;
    });
    return found;
  };
  int64_t begin = 0, end = count;
  while (begin < end && !is_loud(begin)) begin++;
  while (begin < end && !is_loud(end - 1)) end--;
  write_region(first, last, params.window, job.out.as<int32_t>(), params.length);
}

}  // namespace headrace::kernels
