// One decoder on a GPU's engines. It takes tens of milliseconds to make, and so serves many videos.
#pragma once

#include <array>
#include <vector>

#include "codecs/video/clip.h"
#include "codecs/video/gpu/context.h"

namespace headrace::codecs::video::nvdec {

cudaVideoCodec engine_codec(Codec codec);

// All of it needs a gpu::DeviceScope, and one thread at a time.
class Session {
 public:
  Session(Codec codec, int depth, CUdevice device, CUcontext primary)
      : codec_(codec), depth_(depth), context_(device, primary) {}
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // 0 if it cannot take such a video, and higher the less it has to change for that.
  int fit_for(const Format& format) const;

  // Writes PackedFrames. Returns false if anything looks wrong; the session is then of no more use.
  // If it has to grow, it grows to at least that width and height.
  bool decode(const Clip& clip, void* out, int width, int height);

 private:
  static constexpr int kMostSurfaces = 32;

  struct Size {
    unsigned width = 0, height = 0, surfaces = 0;

    bool operator==(const Size&) const = default;
  };

  template <class Argument, int (Session::*kMethod)(Argument&)>
  static int callback(void* self, Argument* argument);

  bool decode_run(size_t begin, size_t end);
  int on_sequence(CUVIDEOFORMAT& sequence);
  int on_decode(CUVIDPICPARAMS& picture);
  int on_display(CUVIDPARSERDISPINFO& picture);
  bool resize(Size size);
  bool copy_out(int surface, int place);
  bool wait_for_picture(int surface);

  const Codec codec_;
  const int depth_;
  const Context context_;
  CUvideodecoder decoder_ = nullptr;
  Size size_, capacity_, least_capacity_;
  int last_width_ = 0, last_height_ = 0;

  // Of the clip under way.
  const Clip* clip_ = nullptr;
  void* out_ = nullptr;
  const Clip::Packet* parsed_ = nullptr;
  std::array<const Clip::Packet*, kMostSurfaces> packets_{};  // that each surface was decoded from
  std::array<bool, kMostSurfaces> is_unchecked_{};
  std::vector<bool> is_decoded_;  // for each packet
  int left_ = 0, top_ = 0;
  bool has_failed_ = false;
};

}  // namespace headrace::codecs::video::nvdec
