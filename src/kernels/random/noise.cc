// Noise on the CPU, a chunk of elements at a time.
#include "kernels/random/noise.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/copy/convert.h"
#include "kernels/random/chunks.h"
#include "kernels/random/draws.h"

namespace headrace::kernels::noise {
namespace {

// Calls `visit(first, count, words)` for each chunk.
template <class Visit>
void for_each_chunk(uint64_t stream, int64_t total, Visit visit) {
  Chunk<uint32_t> words;
  for (int64_t first = 0; first < total; first += kChunk) {
    const int count = static_cast<int>(std::min<int64_t>(kChunk, total - first));
    draw_words(stream, first, count, words);
    visit(first, count, words);
  }
}

// Moves the chunks of a job between its type and float or double.
template <class Real>
class ChunkIo {
 public:
  ChunkIo(const View& in, const View& out)
      : in_(in.as<uint8_t>()),
        out_(out.as<uint8_t>()),
        size_(size_of(out.dtype)),
        read_(out.dtype, kReal, false),
        write_(kReal, out.dtype, false) {}

  void read(int64_t first, int count, Chunk<Real>& values) const {
    read_(in_ + first * size_, reinterpret_cast<uint8_t*>(values.data()), count, {});
  }
  void write(int64_t first, int count, const Chunk<Real>& values) const {
    write_(reinterpret_cast<const uint8_t*>(values.data()), out_ + first * size_, count, {});
  }

 private:
  static constexpr DType kReal = std::is_same_v<Real, float> ? DType::kFloat32 : DType::kFloat64;

  const uint8_t* in_;
  uint8_t* out_;
  size_t size_;
  Converter read_, write_;
};

// The loops over whole chunks below have a fixed length, so that the compiler vectorises them.

template <class Real>
void normal_in(const Job<NormalParams>& job) {
  const ChunkIo<Real> io(job.in, job.out);
  const Real mean = job.params.mean, stddev = job.params.stddev;
  Chunk<float> normals{};
  Chunk<Real> inputs{}, results;
  for_each_chunk(job.params.stream, job.out.shape.volume(),
                 [&](int64_t first, int count, const Chunk<uint32_t>& words) {
                   words_to_normals(words, count, normals);
                   if (job.params.adds_input) io.read(first, count, inputs);
                   for (int i = 0; i < kChunk; i++) {
                     results[i] = inputs[i] + (mean + stddev * normals[i]);
                   }
                   io.write(first, count, results);
                 });
}

template <class Real>
void shot_in(const Job<ShotParams>& job) {
  const ChunkIo<Real> io(job.in, job.out);
  const Real factor = job.params.factor;
  Chunk<float> rates, counts{};
  Chunk<Real> inputs{}, results;
  const auto add_noise = [&](int64_t first, int count, const Chunk<uint32_t>& words) {
    io.read(first, count, inputs);
    for (int i = 0; i < kChunk; i++) rates[i] = static_cast<float>(inputs[i] / factor);
    words_to_poisson(words, rates, count, counts);
    for (int i = 0; i < kChunk; i++) results[i] = counts[i] * factor;
    for (int i = 0; i < count; i++) {
      if (rates[i] > kMaxSummedRate) {
        results[i] = large_poisson(inputs[i] / factor, job.params.stream, first + i) * factor;
      }
    }
    io.write(first, count, results);
  };
  for_each_chunk(job.params.stream, job.out.shape.volume(), add_noise);
}

}  // namespace

void normal(const Job<NormalParams>& job) {
  fits_float(job.out.dtype) ? normal_in<float>(job) : normal_in<double>(job);
}

void shot(const Job<ShotParams>& job) {
  if (job.params.factor == 0) {
    std::ranges::copy(job.in.raw(), job.out.as<uint8_t>());
    return;
  }
  fits_float(job.out.dtype) ? shot_in<float>(job) : shot_in<double>(job);
}

void salt_and_pepper(const Job<SaltAndPepperParams>& job) {
  if (job.out.bytes() == 0) return;
  std::memcpy(job.out.data, job.in.data, job.out.bytes());
  const SaltAndPepperParams params = job.params;
  const auto sprinkle = [&](int64_t first, int count, const Chunk<uint32_t>& words) {
    // Listing the hits first spares a branch that cannot be predicted.
    Chunk<uint16_t> hits;
    int found = 0;
    for (int i = 0; i < count; i++) {
      hits[found] = i;
      found += words[i] < params.noise_below ? 1 : 0;
    }
    visit_size(job.out.dtype, [&]<class T>(T) {
      for (int i = 0; i < found; i++) {
        season(job.out.as<T>(), params, first + hits[i], words[hits[i]]);
      }
    });
  };
  for_each_chunk(params.stream, job.out.shape.volume() / params.channels, sprinkle);
}

}  // namespace headrace::kernels::noise
