// The CUDA context in which one decoder lives.
#pragma once

#include "codecs/video/gpu/library.h"

namespace headrace::codecs::video::nvdec {

// To make, resize or destroy a decoder, the driver waits for all work in its context. In the GPU's
// primary context, that takes as long as the model's step, and ruins a CUDA graph that any thread
// is capturing. A green context has work of its own but shares the primary one's memory, so this is
// one, wherever the driver has them. It may be current on only one thread at a time.
class Context {
 public:
  Context(CUdevice device, CUcontext primary);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // A gpu::DeviceScope within this scope would end it.
  ContextScope enter() const { return ContextScope(context_); }

  CUstream stream() const { return stream_; }

  // Sleeps until the stream's work is done, and returns whether that went well.
  bool finish() const;

 private:
  void close();

  void* green_ = nullptr;
  CUcontext context_;
  CUstream stream_ = nullptr;
  CUevent done_ = nullptr;
};

}  // namespace headrace::codecs::video::nvdec
