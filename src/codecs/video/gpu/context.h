// The CUDA context in which one decoder lives.
#pragma once

#include "codecs/video/gpu/library.h"

namespace headrace::codecs::video::nvdec {

// Making or destroying a decoder ruins any CUDA graph that is being captured in the same context,
// whatever the thread and the mode of capture. So this is a green context, which has work of its
// own but shares the primary one's memory; only a driver without those gets the primary one. It may
// be current on only one thread at a time.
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
