#include "codecs/video/gpu/gpu_clips.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "codecs/video/gpu/packed_frames.h"
#include "core/error.h"
#include "core/warning.h"

namespace headrace::codecs::video {
namespace {

constexpr int kClipsConvertedAtOnce = 2;

// Pools free what 64 rounds have not needed, and freeing stops the whole GPU.
constexpr uint64_t kClipsInRound = 32;

}  // namespace

GpuClips::GpuClips(int device_id)
    : device_id_(device_id),
      pinned_(Pool::make(Place::pinned(device_id))),
      frames_(Pool::make(Place::gpu(device_id))),
      converting_(kClipsConvertedAtOnce) {
  const char* setting = std::getenv("HEADRACE_VIDEO_DECODERS");
  const std::string_view choice = setting == nullptr ? "" : setting;
  if (!choice.empty() && choice != "host" && choice != "engines") {
    fail(ErrorKind::kValue, "HEADRACE_VIDEO_DECODERS must be \"host\" or \"engines\", got \"{}\"",
         choice);
  }
  if (choice != "host") engines_ = nvdec::Engines::of(device_id);
  if (choice != "host" && !engines_) {
    warn(
        "the GPU's video engines cannot be used, so the host decodes all clips; a container needs "
        "\"video\" in NVIDIA_DRIVER_CAPABILITIES, and HEADRACE_VIDEO_DECODERS=host ends this "
        "warning");
  }
  uses_workers_ = choice != "engines" || !engines_;
}

GpuClips::Decoded GpuClips::decode_on_engine(const Clip& clip) {
  if (!engines_ || !engines_->supports(clip.head.format)) return {};
  return {engines_->decode(clip, *frames_), true};
}

GpuClips::Decoded GpuClips::decode_on_host(const Clip& clip) {
  const gpu::DeviceScope scope(device_id_);
  const PackedFrames layout(clip.head.format, /*is_from_engine=*/false);
  const BufferPtr frames = pinned_->acquire(layout.bytes(static_cast<int>(clip.head.places)));
  video::decode_on_host(clip, [&](int place, const kernels::YuvPlanes& from) {
    const kernels::YuvPlanes to = layout.planes(frames->data(), place);
    for (int plane = 0; plane < 3; plane++) {
      for (int64_t y = 0; y < layout.rows(plane); y++) {
        std::copy_n(from.data[plane] + y * from.pitch[plane], to.pitch[plane],
                    const_cast<uint8_t*>(to.data[plane]) + y * to.pitch[plane]);
      }
    }
  });
  return {frames, false};
}

void GpuClips::convert(const Clip& clip, const Decoded& decoded, uint8_t* out,
                       const Finish& finish) {
  const gpu::DeviceScope scope(device_id_);
  const std::lock_guard turn(converting_);
  std::unique_ptr<GpuQueue> queue;
  if (const std::lock_guard lock(mutex_); !idle_queues_.empty()) {
    queue = std::move(idle_queues_.back());
    idle_queues_.pop_back();
  }
  if (!queue) queue = std::make_unique<GpuQueue>(device_id_);

  const PackedFrames layout(clip.head.format, decoded.is_from_engine);
  const size_t bytes = layout.bytes(static_cast<int>(clip.head.places));
  const BufferPtr frames = decoded.is_from_engine ? decoded.frames : frames_->acquire(bytes);
  const Array<uint8_t> pixels = queue->scratch<uint8_t>(finish ? clip.shape().volume() : 0);
  if (!decoded.is_from_engine) {
    queue->launch([=, from = decoded.frames->data()](gpu::Stream stream) {
      gpu::copy(frames->data(), from, bytes, stream);
    });
  }
  std::vector<kernels::YuvFrame> conversions;
  conversions.reserve(clip.places.size());
  for (int frame = 0; const int place : clip.places) {
    const auto planes =
        place == kPadding ? kernels::YuvPlanes() : layout.planes(frames->data(), place);
    conversions.push_back(clip.conversion(frame++, planes, finish ? pixels.data() : out));
  }
  HEADRACE_IF_CUDA(kernels::convert_yuv_batch)(*queue, conversions);
  if (finish) finish(*queue, pixels.data());
  queue->finish();
  queue->reset();

  if (++clips_ % kClipsInRound == 0) {
    pinned_->end_round();
    frames_->end_round();
  }
  const std::lock_guard lock(mutex_);
  idle_queues_.push_back(std::move(queue));
}

}  // namespace headrace::codecs::video
