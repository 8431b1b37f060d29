#include "graph/chain_operators.h"

#include <utility>
#include <vector>

#include "codecs/image_gpu.h"
#include "core/gpu_queue.h"
#include "core/pool.h"
#include "core/portable.h"
#include "graph/transfers.h"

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

  std::unique_ptr<Prepared> prepare(Sample& sample, bool on_host) const override {
    auto picture = std::make_unique<Picture>();
    picture->recipe = chain_.plan(sample);
    sample.enter(chain_.first());
    picture->staged = HEADRACE_IF_CUDA(codecs::stage_image)(
        sample.workspace().gpu(), sample.input(0).raw(), *picture->recipe.decode, on_host);
    return picture;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    const auto picture = [&](int i) -> Picture& { return *static_cast<Picture*>(prepared[i]); };
    batch.enter(chain_.last());
    batch.allocate_output(0);

    std::vector<bool> is_direct(batch.size());
    size_t bytes = 0;
    for (int i = 0; i < batch.size(); i++) {
      is_direct[i] = picture(i).recipe.only_decodes(batch[i].output(0));
      if (!is_direct[i]) bytes += padded(picture(i).recipe.source.bytes());
    }
    const Array<uint8_t> pixels = batch.gpu().scratch<uint8_t>(bytes);

    std::vector<codecs::DecodeJob> decodes(batch.size());
    PixelJobs jobs(decodes.size());
    uint8_t* next = pixels.data();
    for (int i = 0; i < batch.size(); i++) {
      Recipe& recipe = picture(i).recipe;
      const View& out = batch[i].output(0);
      decodes[i] = {picture(i).staged.get(), is_direct[i] ? out.as<uint8_t>() : next};
      if (is_direct[i]) continue;
      recipe.source.data = std::exchange(next, next + padded(recipe.source.bytes()));
      jobs.add(recipe, out);
    }

    const int32_t* gave_up = HEADRACE_IF_CUDA(codecs::decode_images)(batch.gpu(), decodes);
    for (int i = 0; i < batch.size(); i++) picture(i).gave_up = gave_up + i;
    jobs.launch(batch.gpu());
  }

 private:
  struct Picture : Prepared {
    Recipe recipe;
    std::shared_ptr<const codecs::StagedImage> staged;
  };

  // Aligned pictures let kernels use their widest loads and stores.
  static size_t padded(size_t bytes) { return (bytes + 127) / 128 * 128; }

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
