// MultiPaste: builds each image from regions of several, as for a mosaic.
#include "core/gpu_queue.h"
#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/mixing/batch_index.h"
#include "ops/mixing/paste_regions.h"
#include "ops/tensor/batch_jobs.h"

namespace headrace::arrays {
namespace {

using CollageJob = kernels::Job<kernels::Collage>;

// Where the type changes, these assemble in the input's and then cast.
void assemble_and_cast(const CollageJob& job) {
  if (job.in.dtype == job.out.dtype) return kernels::assemble(job);
  View canvas{nullptr, job.out.shape, job.in.dtype};
  const Array<uint8_t> memory = scratch<uint8_t>(canvas.bytes());
  canvas.data = memory.data();
  kernels::assemble({job.in, canvas, job.params});
  kernels::copy({canvas, job.out, kernels::CopyParams::identity(canvas.shape)});
}

void assemble_and_cast_batch(GpuQueue& gpu, std::span<const CollageJob> jobs) {
  const DType dtype = jobs[0].in.dtype;
  if (dtype == jobs[0].out.dtype) return kernels::assemble_batch(gpu, jobs);
  size_t bytes = 0;
  for (const CollageJob& job : jobs) bytes += checked_bytes(job.out.shape, dtype);
  const Array<uint8_t> memory = gpu.scratch<uint8_t>(bytes);
  std::vector<CollageJob> collages;
  std::vector<kernels::CopyJob> casts;
  uint8_t* next = memory.data();
  for (const CollageJob& job : jobs) {
    const View canvas{next, job.out.shape, dtype};
    next += canvas.bytes();
    collages.push_back({job.in, canvas, job.params});
    casts.push_back({canvas, job.out, kernels::CopyParams::identity(canvas.shape)});
  }
  kernels::assemble_batch(gpu, collages);
  kernels::copy_batch(gpu, casts);
}

struct MultiPaste {
  static constexpr int kMaxInputs = 64;

  PasteRegions regions;
  PerSample<std::vector<int>> in_ids, output_size;
  DType dtype = DType::kNone;

  static void describe(Schema<MultiPaste>& s) {
    s.doc(
        "Pastes regions on a black canvas, later ones on top: one from each input, or one from "
        "each sample of the batch that `in_ids` names. A result's `source_info` lists those of its "
        "sources, with \";\" between them.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("input", "Images or videos of one type.").layouts("HWC", "FHWC");
    s.schema().max_inputs = kMaxInputs;
    s.arg(&MultiPaste::in_ids, "in_ids",
          "For each region, the position of its source in the batch of the only input.");
    s.include(&MultiPaste::regions);
    s.arg(&MultiPaste::output_size, "output_size",
          "The canvas's (height, width), to which the sources' channels may be added; by default "
          "that of the sources, which must then agree.");
    s.arg(&MultiPaste::dtype, "dtype", DType::kNone, "Type of the output; by default the input's.");
    s.init(&MultiPaste::init);
  }

  void init(const Node& node) const {
    if (in_ids.given() && node.inputs.size() > 1) {
      fail(ErrorKind::kValue, "`in_ids` needs one input, but there are {}", node.inputs.size());
    }
  }

  void run(Batch& batch) const {
    const BatchIndex index(batch, "in_ids");
    std::vector<std::vector<const Tensor*>> sources(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      const Sample sample = batch[i];
      if (in_ids.given()) {
        for (const int id : in_ids(sample)) sources[i].push_back(&index.input_at(id));
      } else {
        for (int k = 0; k < sample.num_inputs(); k++) sources[i].push_back(&sample.input(k));
      }
    }
    auto next = sources.begin();
    plan_and_run(
        batch, [&](Sample& sample) { return plan(sample, *next++); }, assemble_and_cast,
        assemble_and_cast_batch);
  }

  Slices<kernels::Collage> plan(Sample& sample, const std::vector<const Tensor*>& tensors) const {
    std::vector<View> sources;
    sources.reserve(tensors.size());
    std::string names;
    for (const Tensor* tensor : tensors) {
      sources.push_back(*tensor);
      if (tensor->source_info) names += (names.empty() ? "" : ";") + *tensor->source_info;
    }
    const Layout layout = sample.layout(0);
    const Shape shape = canvas_shape(sample, sources, layout);
    sample.set_output(0, shape, dtype == DType::kNone ? sample.input(0).dtype : dtype, layout);
    sample.output(0).source_info = nullptr;
    if (!names.empty()) sample.set_source_info(0, std::move(names));
    const int outer = layout.find('H');
    const Shape canvas{shape[outer], shape[outer + 1], shape[outer + 2]};
    return plan_frames(shape, layout, [&](Frame frame) {
      std::vector<View> frames = sources;
      for (View& source : frames) source = slice_of(source, outer, frame.index);
      return regions.plan(sample, frame, frames, canvas);
    });
  }

  Shape canvas_shape(const Sample& sample, const std::vector<View>& sources, Layout layout) const {
    const View& own = sample.input(0);
    for (const View& source : sources) {
      require(source.dtype == own.dtype, "the sources must have one type, but have {} and {}",
              own.dtype, source.dtype);
      require(source.rank() == own.rank() && (source.layout.empty() || source.layout == layout),
              "the sources must all be {}, but one has shape {} and layout \"{}\"", layout,
              source.shape, source.layout);
    }
    const Shape& first = sources.empty() ? own.shape : sources[0].shape;
    std::vector<int> size = output_size.given() ? output_size(sample) : std::vector<int>();
    if (size.size() == 3) {
      const int64_t channels = first[layout.find('C')];
      require(size[2] == channels, "`output_size` asks for {} channels, but the sources have {}",
              size[2], channels);
      size.pop_back();
    }
    require(size.size() == 2 || !output_size.given(),
            "`output_size` must be a height and a width, but has {} values", size.size());
    const auto resized = [&](Shape shape) {
      for (int i = 0; i < std::ssize(size); i++) shape[layout.find('H') + i] = size[i];
      return shape;
    };
    for (const View& source : sources) {
      require(resized(source.shape) == resized(first),
              "sources of shapes {} and {} must agree in frames and channels, and without "
              "`output_size` in size too",
              first, source.shape);
    }
    return resized(first);
  }
};

const auto registered = register_op<MultiPaste>("MultiPaste");

}  // namespace
}  // namespace headrace::arrays
