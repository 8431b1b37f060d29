// PreemphasisFilter: a first-order filter that lifts high frequencies.
#include <string>

#include "kernels/audio/preemphasis.h"
#include "op/op.h"

namespace headrace {
namespace {

struct PreemphasisFilter {
  PerSample<float> preemph_coeff;
  std::string border;
  DType dtype = DType::kFloat32;

  static void describe(Schema<PreemphasisFilter>& s) {
    s.doc("Computes `input[t] - preemph_coeff * input[t - 1]`, which lifts high frequencies.");
    s.input("input", "A signal of any type. Its elements are taken in order, whatever its shape.");
    s.arg(&PreemphasisFilter::preemph_coeff, "preemph_coeff", 0.97f,
          "How much of the previous element is subtracted.");
    s.arg(&PreemphasisFilter::border, "border", "clamp",
          "What comes before the signal: \"zero\", its first element for \"clamp\", or its second "
          "for \"reflect\".");
    s.arg(&PreemphasisFilter::dtype, "dtype", DType::kFloat32,
          "The type of the result. Integers are rounded and saturate.");
    s.init(&PreemphasisFilter::init);
  }

  void init(const Node& /*node*/) const {
    if (border == "zero" || border == "clamp" || border == "reflect") return;
    fail(ErrorKind::kValue, R"(`border` must be "zero", "clamp" or "reflect", and is "{}")",
         border);
  }

  kernels::PreemphasisParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.set_output(0, input.shape, dtype, input.layout);
    const bool reflects = border == "reflect" && input.shape.volume() > 1;
    return {preemph_coeff(sample), border == "zero" ? -1 : (reflects ? 1 : 0)};
  }
};

const auto registered = register_op<PreemphasisFilter>(
    "PreemphasisFilter", kernels::preemphasize, HEADRACE_IF_CUDA(kernels::preemphasize_batch));

}  // namespace
}  // namespace headrace
