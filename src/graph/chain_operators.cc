#include "graph/chain_operators.h"

#include <optional>
#include <utility>
#include <vector>

#include "codecs/image_gpu.h"
#include "core/gpu_queue.h"
#include "core/pool.h"
#include "core/portable.h"
#include "graph/transfers.h"
#include "kernels/resample/batch.h"

namespace headrace {
namespace {

class CpuChain final : public SampleOperator {
 public:
  explicit CpuChain(Chain chain) : chain_(std::move(chain)) {}

  void run(Sample& sample) const override {
    Recipe recipe = chain_.plan(sample);
    const View& out = sample.allocate_output(0);

    Array<uint8_t> pixels;
    if (recipe.decode) {
      sample.enter(chain_.first());
      const codecs::Bytes file = sample.input(0).raw();
      if (recipe.only_decodes(out)) return decode_image(file, *recipe.decode, out.as<uint8_t>());
      pixels = scratch<uint8_t>(recipe.source.bytes());
      recipe.source.data = pixels.data();
      decode_image(file, *recipe.decode, pixels.data());
      sample.enter(chain_.last());
    }
    if (recipe.resample) {
      kernels::resample({recipe.source, out, *recipe.resample, std::move(recipe.copy)});
    } else {
      kernels::copy({recipe.source, out, std::move(recipe.copy)});
    }
  }

 private:
  Chain chain_;
};

// A batch's work after decoding. A chain resamples all samples or none, so this is one launch.
class PixelJobs {
 public:
  explicit PixelJobs(size_t count) : count_(count) {}

  void add(const Recipe& recipe, const View& out) {
    if (recipe.resample) {
      resamplings_.reserve(count_);
      resamplings_.push_back({recipe.source, out, *recipe.resample, recipe.copy});
    } else {
      copies_.reserve(count_);
      copies_.push_back({recipe.source, out, recipe.copy});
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

class GpuChain final : public BatchOperator {
 public:
  explicit GpuChain(Chain chain) : chain_(std::move(chain)) {}

  void run(Batch& batch) override {
    std::vector<Recipe> recipes;
    recipes.reserve(batch.size());
    batch.for_each([&](Sample& sample) { recipes.push_back(chain_.plan(sample)); });
    if (recipes.empty()) return;

    batch.enter(chain_.last());
    batch.allocate_output(0);
    PixelJobs jobs(recipes.size());
    for (int i = 0; i < batch.size(); i++) jobs.add(recipes[i], batch[i].output(0));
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
class MixedChain final : public MixedOperator {
 public:
  explicit MixedChain(Chain chain) : chain_(std::move(chain)) {}

  bool parses_input() const override { return true; }

  std::unique_ptr<Prepared> prepare(Sample& sample, bool on_host) const override {
    auto picture = std::make_unique<Picture>();
    Recipe recipe = chain_.plan(sample);
    const codecs::DecodeParams decode = *recipe.decode;
    picture->plan_rest(std::move(recipe), sample.output(0));

    sample.enter(chain_.first());
    picture->staged = HEADRACE_IF_CUDA(codecs::stage_image)(sample.workspace().gpu(),
                                                            sample.input(0).raw(), decode, on_host);
    if (picture->staged.plan) picture->staged_input = picture->staged.data.host;
    return picture;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    const auto picture = [&](int i) -> Picture& { return *static_cast<Picture*>(prepared[i]); };
    for (int i = 0; i < batch.size(); i++) picture(i).prefetch();
    batch.enter(chain_.last());
    batch.allocate_output(0);

    // Until it is filled, the output can serve the decoder as working memory.
    const Buffer& output = *batch[0].output(0).owner;
    std::span spare(output.data(), output.size());
    std::vector<codecs::DecodeJob> decodes(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      decodes[i] = {&picture(i).staged};
      if (!picture(i).only_decodes()) continue;
      decodes[i].out = batch[i].output(0).as<uint8_t>();
      spare = {};
    }
    const codecs::Decoding decoding =
        HEADRACE_IF_CUDA(codecs::decode_images)(batch.gpu(), decodes, spare);

    std::vector<PictureJob> resamplings;
    resamplings.reserve(decodes.size());
    PixelJobs others(decodes.size());
    for (int i = 0; i < batch.size(); i++) {
      Picture& each = picture(i);
      each.gave_up = decoding.gave_up + i;
      if (each.resampling) {
        PictureJob& job = resamplings.emplace_back(*each.resampling);
        job.in = decodes[i].out;
        job.out = batch[i].output(0).data;
      } else if (each.recipe) {
        each.recipe->source.data = decodes[i].out;
        others.add(*each.recipe, batch[i].output(0));
      }
    }
    HEADRACE_IF_CUDA(kernels::resampling::resample_pictures)(batch.gpu(), resamplings);
    others.launch(batch.gpu());
  }

 private:
  using PictureJob = kernels::resampling::PictureJob;

  // One thread launches the whole batch, and has to fetch all this from the other workers' caches.
  // So the common case is worked out in full, and kept small.
  struct Picture : Prepared {
    codecs::StagedImage staged;
    std::optional<PictureJob> resampling;  // without its addresses
    std::unique_ptr<Recipe> recipe;        // for anything else that follows the decoder

    void plan_rest(Recipe whole, const View& out) {
      if (whole.only_decodes(out)) return;
      if (whole.resample) {
        resampling = kernels::resampling::as_finished_picture_job(
            {whole.source, out, *whole.resample, whole.copy});
      }
      if (!resampling) recipe = std::make_unique<Recipe>(std::move(whole));
    }

    bool only_decodes() const { return !resampling && !recipe; }

    void prefetch() const {
      for (size_t at = 0; at < sizeof(Picture); at += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(this) + at, 0, 2);
      }
    }
  };

  Chain chain_;
};

}  // namespace

std::unique_ptr<Operator> make_chain_operator(Chain chain) {
  switch (chain.first().backend()) {
    case Backend::kCpu: return std::make_unique<CpuChain>(std::move(chain));
    case Backend::kGpu: return std::make_unique<GpuChain>(std::move(chain));
    case Backend::kMixed: break;
  }
  return std::make_unique<MixedChain>(std::move(chain));
}

}  // namespace headrace
