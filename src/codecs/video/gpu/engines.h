// A GPU's video engines, which all pipelines of the process share. Safe on any thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "codecs/video/clip.h"
#include "core/pool.h"

namespace headrace::codecs::video::nvdec {

class Session;

class Engines {
 public:
  // Null if it has none, or the driver cannot use them.
  static std::shared_ptr<Engines> of(int device_id);

  ~Engines();

  // How many small clips at once keep them busy. Larger ones take turns, to save memory.
  int capacity() const;

  // Only where the standard prescribes every bit, and the engines report damage. For VP9 they
  // do not.
  bool supports(const Format& format) const;

  // Gives PackedFrames, once they are complete. If it gives none, leave the verdict to the host.
  BufferPtr decode(const Clip& clip, Pool& memory);

 private:
  struct Sizes {
    int min_width = 0, min_height = 0, max_width = 0, max_height = 0;
  };

  Engines(int device_id, int device, void* context);
  std::unique_ptr<Session> take_session(const Format& format, int shares);

  const int device_id_, device_;  // as CUDA's runtime and its driver know it
  void* const context_;           // the primary one
  int shares_ = 0;
  std::map<std::pair<Codec, int>, Sizes> sizes_;  // by codec and depth

  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<Session>> idle_;  // the longest idle first
  int busy_sessions_ = 0, busy_shares_ = 0;
  std::atomic<int> widest_ = 0, tallest_ = 0;  // of the common sizes so far
};

}  // namespace headrace::codecs::video::nvdec
