#include "exec/fused_operator.h"

#include <optional>
#include <utility>
#include <vector>

#include "codecs/gpu_image.h"
#include "core/gpu_queue.h"
#include "core/pool.h"
#include "core/portable.h"
#include "exec/fused_video.h"
#include "exec/host_share.h"
#include "exec/iteration.h"
#include "graph/chain.h"
#include "graph/transfers.h"
#include "kernels/resample/batch.h"

namespace headrace {
namespace {

class FusedOnCpu final : public SampleOperator {
 public:
  explicit FusedOnCpu(Chain chain) : chain_(std::move(chain)) {}

  void run(Sample& sample) const override {
    FusedPlan fused = chain_.plan(sample);
    const View& out = sample.allocate_output(0);

    Array<uint8_t> pixels;
    if (fused.decode || fused.clip) {
      sample.enter(chain_.first());
      const codecs::Bytes file = sample.input(0).raw();
      const auto decode_into = [&](uint8_t* to) {
        if (fused.clip) return decode_clip(*fused.clip, to);
        sample.workspace().count(decode_image(file, *fused.decode, to));
      };
      if (fused.only_decodes(out)) return decode_into(out.as<uint8_t>());
      pixels = scratch<uint8_t>(fused.source.bytes());
      fused.source.data = pixels.data();
      decode_into(pixels.data());
      sample.enter(chain_.last());
    }
    if (fused.resample) {
      kernels::resample({fused.source, out, *fused.resample, std::move(fused.copy)});
    } else {
      kernels::copy({fused.source, out, std::move(fused.copy)});
    }
  }

 private:
  Chain chain_;
};

// A batch's work after decoding. A chain resamples all samples or none, so this is one launch.
class PixelJobs {
 public:
  explicit PixelJobs(size_t count) : count_(count) {}

  void add(const FusedPlan& fused, const View& out) {
    if (fused.resample) {
      resamplings_.reserve(count_);
      resamplings_.push_back({fused.source, out, *fused.resample, fused.copy});
    } else {
      copies_.reserve(count_);
      copies_.push_back({fused.source, out, fused.copy});
    }
  }

  void launch(GpuQueue& gpu) const {
    if (!resamplings_.empty()) HEADRACE_IF_CUDA(kernels::resample_batch)(gpu, resamplings_);
    if (!copies_.empty()) HEADRACE_IF_CUDA(kernels::copy_batch)(gpu, copies_);
  }

 private:
  size_t count_;
  std::vector<kernels::ResampleJob> resamplings_;
  std::vector<kernels::CopyJob> copies_;
};

class FusedOnGpu final : public BatchOperator {
 public:
  explicit FusedOnGpu(Chain chain) : chain_(std::move(chain)) {}

  void run(Batch& batch) override {
    std::vector<FusedPlan> plans;
    plans.reserve(batch.size());
    batch.for_each([&](Sample& sample) { plans.push_back(chain_.plan(sample)); });
    if (plans.empty()) return;

    batch.enter(chain_.last());
    batch.allocate_output(0);
    PixelJobs jobs(plans.size());
    for (int i = 0; i < batch.size(); i++) jobs.add(plans[i], batch[i].output(0));
    jobs.launch(batch.gpu());
    for (size_t k = 1; k < chain_.last().outputs.size(); k++) upload(batch, static_cast<int>(k));
  }

 private:
  // Planning fills any further output on the host.
  static void upload(Batch& batch, int output) {
    std::vector<const void*> sources(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      sources[i] = batch.gpu().upload(batch[i].output(output).raw());
    }
    fill_gpu_output(batch, output, sources);
  }

  const Chain chain_;
};

// A chain that starts with a decoder. All its planning happens on the workers.
class FusedMixed final : public MixedOperator {
 public:
  explicit FusedMixed(Chain chain)
      : chain_(std::move(chain)), host_share_(chain_.first().num_threads) {}

  bool parses_input() const override { return true; }

  std::unique_ptr<Prepared> prepare(Sample& sample, bool on_host) const override {
    auto image = std::make_unique<Image>();
    FusedPlan fused = chain_.plan(sample);
    const codecs::DecodeParams decode = *fused.decode;
    image->plan_rest(std::move(fused), sample.output(0));

    sample.enter(chain_.first());
    const codecs::Bytes file = sample.input(0).raw();
    const auto& iteration = static_cast<const Iteration&>(sample.workspace());
    on_host = on_host || (HostShare::is_large(file.size(), iteration.size()) &&
                          decode.info.is_progressive_jpeg &&
                          host_share_.takes(file.size(), iteration.number()));
    image->staged =
        HEADRACE_IF_CUDA(codecs::stage_image)(sample.workspace().gpu(), file, decode, on_host);
    image->staged_input = image->staged.file_copy();
    sample.workspace().count(image->staged.fallbacks);
    return image;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    const auto image = [&](int i) -> Image& { return *static_cast<Image*>(prepared[i]); };
    for (int i = 0; i < batch.size(); i++) image(i).prefetch();
    batch.enter(chain_.last());
    batch.allocate_output(0);

    // Until it is filled, the output can serve the decoder as working memory.
    const Buffer& output = *batch[0].output(0).owner;
    std::span spare(output.data(), output.size());
    std::vector<codecs::DecodeJob> decodes(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      decodes[i] = {&image(i).staged};
      if (!image(i).only_decodes()) continue;
      decodes[i].out = batch[i].output(0).as<uint8_t>();
      spare = {};
    }
    const codecs::Decoding decoding =
        HEADRACE_IF_CUDA(codecs::decode_images)(batch.gpu(), decodes, spare);

    std::vector<ImageJob> resamplings;
    resamplings.reserve(decodes.size());
    PixelJobs others(decodes.size());
    for (int i = 0; i < batch.size(); i++) {
      Image& each = image(i);
      each.gave_up = decoding.gave_up + i;
      if (each.resampling) {
        ImageJob& job = resamplings.emplace_back(*each.resampling);
        job.in = decodes[i].out;
        job.out = batch[i].output(0).data;
      } else if (each.fused) {
        each.fused->source.data = decodes[i].out;
        others.add(*each.fused, batch[i].output(0));
      }
    }
    HEADRACE_IF_CUDA(kernels::resampling::resample_images)(batch.gpu(), resamplings);
    others.launch(batch.gpu());
  }

 private:
  using ImageJob = kernels::resampling::ImageJob;

  // One thread launches the whole batch, and has to fetch all this from the other workers' caches.
  // So the common case is worked out in full, and kept small.
  struct Image : Prepared {
    codecs::StagedImage staged;
    std::optional<ImageJob> resampling;  // without its addresses
    std::unique_ptr<FusedPlan> fused;    // for anything else that follows the decoder

    void plan_rest(FusedPlan whole, const View& out) {
      if (whole.only_decodes(out)) return;
      if (whole.resample) {
        resampling = kernels::resampling::as_finished_image_job(
            {whole.source, out, *whole.resample, whole.copy});
      }
      if (!resampling) fused = std::make_unique<FusedPlan>(std::move(whole));
    }

    bool only_decodes() const { return !resampling && !fused; }

    void prefetch() const {
      for (size_t at = 0; at < sizeof(Image); at += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(this) + at, 0, 2);
      }
    }
  };

  Chain chain_;
  mutable HostShare host_share_;
};

std::unique_ptr<Operator> make_fused_operator(Chain chain) {
  switch (chain.first().backend()) {
    case Backend::kCpu: return std::make_unique<FusedOnCpu>(std::move(chain));
    case Backend::kGpu: return std::make_unique<FusedOnGpu>(std::move(chain));
    case Backend::kMixed: break;
  }
  if (chain.decodes_video()) return make_mixed_video_operator(std::move(chain));
  return std::make_unique<FusedMixed>(std::move(chain));
}

}  // namespace

Graph with_fused_operators(Graph graph) {
  for (Task& task : graph.tasks) {
    if (auto* chain = task.as<Chain>()) task.op = make_fused_operator(std::move(*chain));
  }
  return graph;
}

}  // namespace headrace
