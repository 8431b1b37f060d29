// What Python asks about a video without a pipeline.
#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "codecs/video/clip.h"
#include "io/datasets/video_file.h"
#include "io/fs/about_file.h"
#include "python/bindings.h"
#include "python/gil.h"
#include "python/interruptible.h"
#include "python/transfer.h"

namespace headrace::python {
namespace {

using codecs::video::Index;

nb::dict facts_of(const Index& index) {
  nb::list keys;
  for (int frame = 0; frame < index.size(); frame++) {
    if (index.packets[index.frames[frame]].is_key) keys.append(frame);
  }
  nb::dict facts;
  facts["codec"] = to_text(name_of(index.format.codec));
  facts["width"] = index.format.upright_width();
  facts["height"] = index.format.upright_height();
  facts["has_audio"] = index.has_audio;
  facts["times"] = to_binary(io::as_bytes(index.times));
  facts["key_frames"] = keys;
  return facts;
}

nb::dict describe_video_file(nb::handle path) {
  return facts_of(run_interruptibly([name = to_bytes(path)] {
    return io::about_file(name, [&] { return io::VideoFile(name).index(); });
  }));
}

// If it `decodes`, all frames are decoded, since only that shows damage.
nb::dict describe_video(const PlacedTensor& file, bool decodes) {
  Index index;
  {
    const WithoutGil unlocked;
    index = Index::of(file.raw());
    for (int begin = 0, end = 1; decodes && begin < index.size(); begin = end++) {
      while (end < index.size() && !index.packets[index.frames[end]].is_key) end++;
      // The last frame needs all others but the disposable ones, and clips have a limit.
      constexpr int kMostAtOnce = 256;
      std::vector<int> frames(std::min(end - begin, kMostAtOnce));
      std::iota(frames.begin(), frames.end(), end - static_cast<int>(frames.size()));
      const std::vector<uint8_t> clip = cut_clip(file.raw(), index, frames, {});
      decode_on_host(codecs::video::Clip(clip), [](int, const kernels::YuvPlanes&) {});
    }
  }
  return facts_of(index);
}

}  // namespace

void bind_videos(nb::module_& module) {
  module.def("describe_video_file", describe_video_file);
  module.def("describe_video", describe_video);
  module.def("looks_like_video",
             [](const PlacedTensor& file) { return codecs::video::looks_like_video(file.raw()); });
}

}  // namespace headrace::python
