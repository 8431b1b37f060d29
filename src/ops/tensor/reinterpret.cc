// Reinterpret: reads the same bytes as another type.
#include <cstring>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/new_shape.h"

namespace headrace {
namespace {

struct Reinterpret {
  NewShape new_shape;
  DType dtype = DType::kNone;

  static void describe(Schema<Reinterpret>& s) {
    s.doc("Reads the same bytes as another type, shape or layout, without copying them.");
    s.include(&Reinterpret::new_shape);
    s.arg(&Reinterpret::dtype, "dtype", DType::kNone,
          "The new type. Unless a shape is given, the last axis grows or shrinks to suit it.");
    s.init(&Reinterpret::init);
  }

  void init(const Node& /*node*/) const {
    if (!new_shape.is_given() && dtype == DType::kNone) {
      fail(ErrorKind::kValue, "give a new type, a new shape or a new layout");
    }
  }

  // Returns whether the output can stay where the input is. A part of a file, for one, need not be
  // aligned for a wider type.
  bool share(Sample& sample) const {
    sample.share_output(
        0, new_shape.apply(sample, dtype == DType::kNone ? sample.input(0).dtype : dtype));
    const Tensor& output = sample.output(0);
    return output.bytes() == 0 ||
           reinterpret_cast<uintptr_t>(output.data) % size_of(output.dtype) == 0;
  }

  void run(Sample& sample) const {
    if (share(sample)) return;
    std::memcpy(sample.allocate_output(0).data, sample.input(0).data, sample.input(0).bytes());
  }

  void run(Batch& batch) const {
    bool is_aligned = true;
    batch.for_each([&](Sample& sample) { is_aligned &= share(sample); });
    if (is_aligned) return;
    batch.allocate_output(0);
    std::vector<kernels::Job<kernels::Collage>> jobs(batch.size());
    for (int i = 0; i < batch.size(); i++) {
      View source = jobs[i].out = batch[i].output(0);
      source.data = batch[i].input(0).data;
      jobs[i].params.place(source);
    }
    kernels::assemble_batch(batch.gpu(), jobs);
  }
};

const auto registered = register_by_device<Reinterpret>("Reinterpret");

}  // namespace
}  // namespace headrace
