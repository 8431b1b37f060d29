// Reshape: gives the same data another shape or layout.
#include "op/op.h"
#include "ops/tensor/new_shape.h"

namespace headrace {
namespace {

struct Reshape {
  NewShape new_shape;

  static void describe(Schema<Reshape>& s) {
    s.doc("Gives the same data another shape or layout, without copying it.");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.include(&Reshape::new_shape);
    s.init(&Reshape::init);
  }

  void init(const Node& /*node*/) const {
    if (!new_shape.is_given()) fail(ErrorKind::kValue, "give a new shape or a new layout");
  }

  void run(Sample& sample) const {
    sample.share_output(0, new_shape.apply(sample, sample.input(0).dtype));
  }
};

const auto registered = register_op<Reshape>("Reshape");

}  // namespace
}  // namespace headrace
