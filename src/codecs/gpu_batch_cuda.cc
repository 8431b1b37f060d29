// Sorts a batch's images by decoder, and finds a place for their pixels.
#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "codecs/gpu_image.h"
#include "codecs/jpeg/gpu/batch.h"
#include "codecs/png/gpu/batch.h"
#include "core/rounding.h"

namespace headrace::codecs {
namespace {

// Aligned images let kernels use their widest loads and stores.
size_t aligned(size_t bytes) { return round_up(bytes, 128); }

size_t working_bytes(const StagedImage::Work& work) {
  size_t bytes = 0;
  if (const auto* image = std::get_if<jpeg_gpu::StagedBaseline>(&work)) {
    jpeg_gpu::Job{image->plan}.for_each_index_array(count_arrays(bytes));
  } else if (const auto* scans = std::get_if<StagedImage::Progressive>(&work)) {
    jpeg_gpu::Progression((*scans)->progression)
        .for_each_array((*scans)->plan, count_arrays(bytes));
  }
  return bytes;
}

bool needs_place(const DecodeJob& job) {
  return job.out == nullptr && !std::holds_alternative<StagedImage::Pixels>(job.image->work);
}

// A JPEG decoder is done with its working memory before any pixel is written, so the two overlap.
// Progressive images are decoded beside the others, and so have a part of their own.
struct TemporaryMemory {
  TemporaryMemory(GpuQueue& gpu, std::span<DecodeJob> jobs) {
    struct Part {
      size_t working_bytes, pixel_bytes;
      std::byte* next;

      size_t bytes() const { return aligned(std::max(working_bytes, pixel_bytes)); }
    } others{}, progressive{};
    const auto part_of = [&](const DecodeJob& job) -> Part& {
      return std::holds_alternative<StagedImage::Progressive>(job.image->work) ? progressive
                                                                               : others;
    };
    for (const DecodeJob& job : jobs) {
      part_of(job).working_bytes += working_bytes(job.image->work);
      part_of(job).pixel_bytes += needs_place(job) ? aligned(job.image->pixel_bytes) : 0;
    }
    all = gpu.scratch<std::byte>(others.bytes() + progressive.bytes());
    others.next = for_index = all.data();
    progressive.next = for_progressions = all.data() + others.bytes();
    for (DecodeJob& job : jobs) {
      if (!needs_place(job)) continue;
      job.out = reinterpret_cast<uint8_t*>(part_of(job).next);
      part_of(job).next += aligned(job.image->pixel_bytes);
    }
  }

  Array<std::byte> all;
  std::byte *for_index, *for_progressions;
};

class GpuDecoders {
 public:
  GpuDecoders(GpuQueue& gpu, size_t batch_size) : gpu_(gpu) { baseline_.reserve(batch_size); }

  void add(DecodeJob& job, int32_t* verdict) {
    const StagedImage::Work& work = job.image->work;
    if (const auto* pixels = std::get_if<StagedImage::Pixels>(&work)) return deliver(*pixels, job);

    uint8_t* out = job.image->finishing ? add_finishing(job) : job.out;
    if (const auto* image = std::get_if<jpeg_gpu::StagedBaseline>(&work)) {
      baseline_.push_back({image->plan, image->coding, image->file.device, out, nullptr, verdict});
    } else if (const auto* scans = std::get_if<StagedImage::Progressive>(&work)) {
      progressive_.push_back({(*scans)->plan, (*scans)->coding, nullptr, out, nullptr, verdict});
      scans_.push_back(scans->get());
    } else {
      png_.push_back({std::get<png_gpu::Plan>(work), out, verdict});
    }
  }

  void launch(const TemporaryMemory& memory, std::span<std::byte> spare) {
    jpeg_gpu::decode_progressive(gpu_, progressive_, scans_, memory.for_progressions, spare, [&] {
      jpeg_gpu::decode_batch(gpu_, baseline_, memory.for_index, spare);
      png_gpu::decode_batch(gpu_, png_, spare);
    });
    for (const auto& [types, copies] : copies_) kernels::copy_batch(gpu_, copies);
  }

 private:
  void deliver(StagedImage::Pixels pixels, DecodeJob& job) {
    if (job.out == nullptr) {
      job.out = pixels.device;
      return;
    }
    gpu_.launch([out = job.out, pixels, bytes = job.image->pixel_bytes](gpu::Stream stream) {
      gpu::copy(out, pixels.device, bytes, stream);
    });
  }

  // Returns where the decoder is to write.
  uint8_t* add_finishing(const DecodeJob& job) {
    const kernels::CopyJob& planned = job.image->finishing->copy;
    kernels::CopyJob& copy = copies_[{planned.in.dtype, planned.out.dtype}].emplace_back(planned);
    copy.out.data = job.out;
    copy.in.data = unfinished_.emplace_back(gpu_.scratch<uint8_t>(copy.in.bytes())).data();
    return copy.in.as<uint8_t>();
  }

  GpuQueue& gpu_;
  std::vector<jpeg_gpu::Job> baseline_, progressive_;
  std::vector<const jpeg_gpu::StagedProgressive*> scans_;
  std::vector<png_gpu::Job> png_;
  std::map<std::pair<DType, DType>, std::vector<kernels::CopyJob>> copies_;  // by their types
  std::vector<Array<uint8_t>> unfinished_;
};

}  // namespace

Decoding decode_images(GpuQueue& gpu, std::span<DecodeJob> jobs, std::span<std::byte> spare) {
  auto* flags = gpu.readback<int32_t>(jobs.size());
  std::fill_n(flags, jobs.size(), 0);
  TemporaryMemory temporary(gpu, jobs);
  GpuDecoders decoders(gpu, jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) decoders.add(jobs[i], flags + i);
  decoders.launch(temporary, spare);
  return {flags, std::move(temporary.all)};
}

}  // namespace headrace::codecs
