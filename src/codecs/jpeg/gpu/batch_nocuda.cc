#include "codecs/jpeg/gpu/batch.h"

#include "core/error.h"

namespace headrace::codecs::jpeg_gpu {

void decode_batch(GpuQueue& /*gpu*/, std::span<Job> /*jobs*/, std::byte* /*index_memory*/,
                  std::span<std::byte> /*spare*/) {
  fail(ErrorKind::kCuda, "Headrace was built without CUDA");
}

}  // namespace headrace::codecs::jpeg_gpu
