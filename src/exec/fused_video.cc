#include "exec/fused_video.h"

#include <utility>

#include "codecs/video/gpu/gpu_clips.h"
#include "core/portable.h"

namespace headrace {
namespace {

using codecs::video::GpuClips;

// Each sample is complete once it is prepared.
class VideoMixed final : public MixedOperator {
 public:
  explicit VideoMixed(Chain chain)
      : chain_(std::move(chain)), clips_(std::make_unique<GpuClips>(chain_.first().device_id)) {}

  bool parses_input() const override { return true; }
  int engine_threads() const override { return clips_->engine_threads(); }
  bool uses_workers() const override { return clips_->uses_workers(); }

  std::unique_ptr<Prepared> prepare(Sample& sample, bool /*on_host*/) const override {
    FusedPlan fused = chain_.plan(sample);
    sample.enter(chain_.first());
    const GpuClips::Decoded decoded = decode(*fused.clip, sample.workspace());

    sample.enter(chain_.last());
    auto result = std::make_unique<Result>();
    const View& out = result->tensor = sample.workspace().allocate_on_gpu(
        sample.index(), chain_.last().outputs[0], /*alike=*/fused.resample.has_value());
    GpuClips::Finish finish = [&](GpuQueue& gpu, uint8_t* pixels) {
      fused.source.data = pixels;
      if (fused.resample) {
        const kernels::ResampleJob job{fused.source, out, *fused.resample, fused.copy};
        HEADRACE_IF_CUDA(kernels::resample_batch)(gpu, {&job, 1});
      } else {
        const kernels::CopyJob job{fused.source, out, fused.copy};
        HEADRACE_IF_CUDA(kernels::copy_batch)(gpu, {&job, 1});
      }
    };
    if (fused.only_decodes(out)) finish = nullptr;
    clips_->convert(*fused.clip, decoded, out.as<uint8_t>(), finish);
    return result;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    batch.enter(chain_.last());
    for (int i = 0; i < batch.size(); i++) {
      batch[i].share_output(0, static_cast<Result*>(prepared[i])->tensor);
    }
  }

 private:
  // It lives until the GPU has done the whole iteration, so nothing reuses the memory before.
  struct Result : Prepared {
    Tensor tensor;
  };

  GpuClips::Decoded decode(const codecs::video::Clip& clip, Workspace& workspace) const {
    if (!workspace.is_on_worker()) {
      GpuClips::Decoded decoded = clips_->decode_on_engine(clip);
      if (decoded.frames) return decoded;
      workspace.count({.to_host = true});
    }
    const std::lock_guard turn(workspace.decoding());
    return clips_->decode_on_host(clip);
  }

  Chain chain_;
  std::unique_ptr<GpuClips> clips_;
};

}  // namespace

std::unique_ptr<Operator> make_mixed_video_operator(Chain chain) {
  return std::make_unique<VideoMixed>(std::move(chain));
}

}  // namespace headrace
