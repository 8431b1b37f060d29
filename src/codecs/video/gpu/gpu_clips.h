// Decodes clips for a GPU, on its engines or on the host. Safe on any thread.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "codecs/video/clip.h"
#include "codecs/video/gpu/engines.h"
#include "core/gpu_queue.h"
#include "core/throttle.h"

namespace headrace::codecs::video {

// A batch of whole frames could take gigabytes. So each clip is finished by itself as soon as it is
// decoded, and only the result is kept.
class GpuClips {
 public:
  struct Decoded {
    BufferPtr frames;  // PackedFrames
    bool is_from_engine = false;
  };

  // Queues what turns the clip's pixels into the result.
  using Finish = std::function<void(GpuQueue& gpu, uint8_t* pixels)>;

  explicit GpuClips(int device_id);

  // As HEADRACE_VIDEO_DECODERS allows.
  int engine_threads() const { return engines_ ? engines_->capacity() : 0; }
  bool uses_workers() const { return uses_workers_; }

  // No frames if the engines do not take the clip, or have given up on it.
  Decoded decode_on_engine(const Clip& clip);
  Decoded decode_on_host(const Clip& clip);

  // Returns when the GPU is done. The pixels go to `finish` if there is one, and else to `out`.
  void convert(const Clip& clip, const Decoded& decoded, uint8_t* out, const Finish& finish);

 private:
  const int device_id_;
  bool uses_workers_ = true;
  std::shared_ptr<nvdec::Engines> engines_;
  const std::shared_ptr<Pool> pinned_, frames_;

  Throttle converting_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<GpuQueue>> idle_queues_;
  std::atomic<uint64_t> clips_ = 0;
};

}  // namespace headrace::codecs::video
