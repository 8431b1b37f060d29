#include "codecs/video/gpu/engines.h"

#include <algorithm>

#include "codecs/video/gpu/packed_frames.h"
#include "codecs/video/gpu/session.h"
#include "core/error.h"

namespace headrace::codecs::video::nvdec {
namespace {

// An engine takes up to three clips at once, so that one is ready while others wait for the host.
constexpr int kSharesOfEngine = 6, kFewestShares = 2;

constexpr int kLongestCommonSide = 1280;

// Sessions grow to the largest common size, and take that much memory.
int shares_of(int64_t pixels, int64_t common_pixels) {
  constexpr int64_t kSmall = 400'000, kMiddling = 1'500'000;
  if (pixels < kSmall) return common_pixels < kSmall ? kFewestShares : 3;
  return pixels < kMiddling ? 4 : kSharesOfEngine;
}

}  // namespace

std::shared_ptr<Engines> Engines::of(int device_id) {
  static auto* const mutex = new std::mutex;  // workers may outlive static destructors
  static auto* const known = new std::map<int, std::weak_ptr<Engines>>;
  const std::lock_guard lock(*mutex);
  std::shared_ptr<Engines> engines = (*known)[device_id].lock();
  CUdevice device = 0;
  CUcontext context = nullptr;
  if (engines || api() == nullptr || api()->cuDeviceGet(&device, device_id) != CUDA_SUCCESS ||
      api()->cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) {
    return engines;
  }
  engines.reset(new Engines(device_id, device, context));
  if (engines->sizes_.empty()) return nullptr;
  (*known)[device_id] = engines;
  return engines;
}

Engines::Engines(int device_id, int device, void* context)
    : device_id_(device_id), device_(device), context_(context) {
  const gpu::DeviceScope scope(device_id_);
  for (const Codec codec : {Codec::kH264, Codec::kHevc}) {
    for (const int depth : {8, 10, 12}) {
      CUVIDDECODECAPS can{engine_codec(codec), cudaVideoChromaFormat_420,
                          static_cast<unsigned>(depth - 8)};
      if (api()->cuvidGetDecoderCaps(&can) != CUDA_SUCCESS || can.bIsSupported == 0) continue;
      sizes_[{codec, depth}] = {can.nMinWidth, can.nMinHeight, static_cast<int>(can.nMaxWidth),
                                static_cast<int>(can.nMaxHeight)};
      shares_ = std::max(shares_, kSharesOfEngine * std::max<int>(can.nNumNVDECs, 1));
    }
  }
}

Engines::~Engines() {
  const gpu::DeviceScope scope(device_id_, std::nothrow);
  idle_.clear();
}

int Engines::capacity() const { return shares_ / kFewestShares; }

bool Engines::supports(const Format& format) const {
  const auto found = sizes_.find({format.codec, format.depth});
  if (found == sizes_.end() || format.shift_x != 1 || format.shift_y != 1 || format.is_interlaced) {
    return false;
  }
  const Sizes& sizes = found->second;
  return format.width >= sizes.min_width && format.width <= sizes.max_width &&
         format.height >= sizes.min_height && format.height <= sizes.max_height;
}

// Null if a new one is needed.
std::unique_ptr<Session> Engines::take_session(const Format& format, int shares) {
  std::unique_ptr<Session> session;
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return busy_shares_ + shares <= shares_; });
  const auto fit = [&](const auto& idle) { return idle->fit_for(format); };
  const auto best = std::ranges::max_element(idle_, {}, fit);
  if (best != idle_.end() && (fit(*best) > 0 || busy_sessions_ + std::ssize(idle_) >= capacity())) {
    session = std::move(*best);
    idle_.erase(best);
  }
  busy_sessions_++;
  busy_shares_ += shares;
  if (std::max(format.width, format.height) <= kLongestCommonSide) {
    widest_ = std::max<int>(widest_, format.width);
    tallest_ = std::max<int>(tallest_, format.height);
  }
  lock.unlock();
  return session && fit(session) > 0 ? std::move(session) : nullptr;
}

BufferPtr Engines::decode(const Clip& clip, Pool& memory) {
  const gpu::DeviceScope scope(device_id_);
  const Format& format = clip.head.format;
  const int shares = shares_of(int64_t{format.width} * format.height, int64_t{widest_} * tallest_);
  std::unique_ptr<Session> session = take_session(format, shares);
  BufferPtr frames;
  try {
    const PackedFrames layout(format, /*is_from_engine=*/true);
    frames = memory.acquire(layout.bytes(static_cast<int>(clip.head.places)));
    if (!session) {
      session = std::make_unique<Session>(format.codec, format.depth, device_,
                                          static_cast<CUcontext>(context_));
    }
    if (!session->decode(clip, frames->data(), widest_, tallest_)) frames = nullptr;
  } catch (const std::exception&) {
    frames = nullptr;
  }
  const std::lock_guard lock(mutex_);
  busy_sessions_--;
  busy_shares_ -= shares;
  freed_.notify_all();
  if (frames) idle_.push_back(std::move(session));
  return frames;
}

}  // namespace headrace::codecs::video::nvdec
