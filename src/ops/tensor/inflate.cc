// Inflate: decompresses blocks of LZ4.
#include <algorithm>
#include <memory>
#include <string>

#include "core/gpu_queue.h"
#include "core/limits.h"
#include "kernels/arrays/lz4.h"
#include "op/op.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct Inflate {
  struct Chunk {
    int64_t offset, bytes;
  };

  PerSample<std::vector<int64_t>> shape, chunk_offsets, chunk_sizes;
  DType dtype = DType::kUint8;
  Layout layout, sequence_axis_name;
  std::string algorithm;

  static void describe(Schema<Inflate>& s) {
    s.doc(
        "Decompresses a tensor, or with `chunk_offsets` or `chunk_sizes` a sequence of tensors of "
        "one shape. Each must fill its shape exactly.");
    s.alias("experimental__Inflate");
    s.input("data", "Compressed bytes, as uint8 with one axis.").on(InputDevice::kHost);
    s.schema().is_decoder = true;
    s.required(&Inflate::shape, "shape", "Shape of the output, or of each chunk in it.");
    s.arg(&Inflate::dtype, "dtype", DType::kUint8, "Type of the output.");
    s.arg(&Inflate::chunk_offsets, "chunk_offsets",
          "Where each chunk starts in the input; by default where the one before it ends.");
    s.arg(&Inflate::chunk_sizes, "chunk_sizes",
          "The bytes of each chunk; by default all up to the next one, or to the input's end.");
    s.arg(&Inflate::layout, "layout", "", "Layout of the output, or of each chunk in it.");
    s.arg(&Inflate::sequence_axis_name, "sequence_axis_name", "F",
          "The letter that goes before `layout` for the axis of chunks.");
    s.arg(&Inflate::algorithm, "algorithm", "LZ4",
          "Only \"LZ4\": raw blocks, with no frame around them and no size before them.");
    s.hint("check_output_size", false, "No effect: the size is always checked, at no cost.");
    s.init(&Inflate::init);
  }

  void init(const Node& /*node*/) {
    if (algorithm != "LZ4" && algorithm != "lz4") {
      fail(ErrorKind::kValue, R"(`algorithm` is "{}", and must be "LZ4")", algorithm);
    }
    if (dtype == DType::kNone) fail(ErrorKind::kValue, "`dtype` must be an element type");
    if (sequence_axis_name.size() != 1) {
      fail(ErrorKind::kValue, "`sequence_axis_name` must be one letter, got \"{}\"",
           sequence_axis_name);
    }
    if (has_chunks() && !layout.empty()) {
      layout = Layout(fmt::format("{}{}", sequence_axis_name, layout));
    }
  }

  bool has_chunks() const { return chunk_offsets.given() || chunk_sizes.given(); }

  void run(Sample& sample) const {
    const std::vector<Chunk> chunks = declare(sample);
    inflate_on_host(sample, chunks, sample.allocate_output(0).as<uint8_t>());
  }

  std::vector<Chunk> declare(Sample& sample) const {
    const Tensor& input = sample.input(0);
    require(input.dtype == DType::kUint8 && input.rank() == 1,
            "the input must be uint8 with one axis, but is {} of shape {}", input.dtype,
            input.shape);
    const std::vector<Chunk> chunks = find_chunks(sample, input.shape[0]);
    const Shape extents(shape(sample));
    const size_t bytes = checked_bytes(extents, dtype);
    require(bytes <= kernels::Lz4Block::kMaxBytes,
            "`shape` asks for {} bytes, more than LZ4 can hold", bytes);
    sample.set_output(0, has_chunks() ? with_axis(extents, 0, std::ssize(chunks)) : extents, dtype,
                      layout);
    check_limit(Limit::kRecordBytes, sample.output(0).bytes(), "the inflated sample");
    return chunks;
  }

  std::vector<Chunk> find_chunks(const Sample& sample, int64_t total) const {
    std::vector<int64_t> offsets, sizes;
    if (chunk_offsets.given()) offsets = chunk_offsets(sample);
    if (chunk_sizes.given()) sizes = chunk_sizes(sample);
    if (!has_chunks()) sizes = {total};
    require(offsets.size() == sizes.size() || !chunk_offsets.given() || !chunk_sizes.given(),
            "`chunk_offsets` has {} values, but `chunk_sizes` has {}", offsets.size(),
            sizes.size());
    for (const int64_t offset : offsets) {
      require(offset >= 0 && offset <= total, "`chunk_offsets` has {}, but the input has {} bytes",
              offset, total);
    }

    std::vector<Chunk> chunks(std::max(offsets.size(), sizes.size()));
    int64_t end = 0;
    for (size_t i = 0; i < chunks.size(); i++) {
      auto& [offset, bytes] = chunks[i];
      offset = offsets.empty() ? end : offsets[i];
      bytes =
          !sizes.empty() ? sizes[i] : (i + 1 < offsets.size() ? offsets[i + 1] : total) - offset;
      require(bytes >= 0 && bytes <= std::min<int64_t>(total - offset, INT32_MAX),
              "chunk {}, of {} bytes at {}, does not fit the input's {}", i, bytes, offset, total);
      end = offset + bytes;
    }
    return chunks;
  }

  // For a sample whose output is declared, and whose bytes are at `in` and go to `out`.
  static kernels::Lz4Block block_of(const Sample& sample, std::span<const Chunk> chunks, size_t i,
                                    const uint8_t* in, uint8_t* out) {
    const size_t bytes = sample.output(0).bytes() / chunks.size();
    return {in + chunks[i].offset, out + i * bytes, static_cast<uint32_t>(chunks[i].bytes),
            static_cast<uint32_t>(bytes)};
  }

  void inflate_on_host(const Sample& sample, std::span<const Chunk> chunks, uint8_t* out) const {
    for (size_t i = 0; i < chunks.size(); i++) {
      try {
        kernels::inflate_lz4(block_of(sample, chunks, i, sample.input(0).as<const uint8_t>(), out));
      } catch (const Error& error) {
        if (has_chunks()) fail("chunk {}: {}", i, error.what());
        throw;
      }
    }
  }
};

// The GPU only flags a damaged sample. The host then decodes that one, to say what is wrong.
class InflateOnGpu final : public MixedOperator {
 public:
  explicit InflateOnGpu(Inflate op) : op_(std::move(op)) {}

  std::unique_ptr<Prepared> prepare(Sample& sample, bool on_host) const override {
    auto staged = std::make_unique<Staged>();
    staged->chunks = op_.declare(sample);
    if (on_host) {
      op_.inflate_on_host(sample, staged->chunks,
                          scratch<uint8_t>(sample.output(0).bytes()).data());
      fail(ErrorKind::kInternal, "the GPU refused an LZ4 block that is sound");
    }
    staged->data = sample.workspace().gpu().upload(sample.input(0).raw());
    return staged;
  }

  void launch(Batch& batch, std::span<Prepared* const> prepared) const override {
    batch.allocate_output(0);
    auto* damaged = batch.gpu().readback<int32_t>(batch.size());
    std::vector<kernels::Lz4Block> blocks;
    for (int i = 0; i < batch.size(); i++) {
      auto& staged = *static_cast<Staged*>(prepared[i]);
      damaged[i] = 0;
      staged.gave_up = &damaged[i];
      for (size_t k = 0; k < staged.chunks.size(); k++) {
        blocks.push_back(Inflate::block_of(batch[i], staged.chunks, k, staged.data,
                                           batch[i].output(0).as<uint8_t>()));
        blocks.back().damaged = &damaged[i];
      }
    }
    HEADRACE_IF_CUDA(kernels::inflate_lz4_batch)(batch.gpu(), blocks);
  }

 private:
  struct Staged : Prepared {
    std::vector<Inflate::Chunk> chunks;
    const uint8_t* data = nullptr;
  };

  Inflate op_;
};

const auto registered =
    register_wrapped<Inflate>("decoders__Inflate", {Backend::kCpu, Backend::kGpu},
                              [](Inflate op, const Node& node) -> std::unique_ptr<Operator> {
                                if (node.backend() == Backend::kCpu)
                                  return wrap_in<AsSampleOperator>(std::move(op), node);
                                return std::make_unique<InflateOnGpu>(std::move(op));
                              });

}  // namespace
}  // namespace headrace::arrays
