// ArithmeticGenericOp: one of Python's operators on nodes, or one function of the math module.
#include "kernels/arithmetic/arithmetic.h"

#include <algorithm>

#include "core/gpu_queue.h"
#include "op/op.h"
#include "ops/math/expression.h"

namespace headrace {
namespace {

using kernels::ArithmeticJob;
using kernels::arithmetic::kMaxOperands;

// Shapes line up at their last axes, and an extent of 1 stretches.
Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = a.rank() > b.rank() ? a : b;
  const Shape& other = a.rank() > b.rank() ? b : a;
  for (int axis = 0; axis < other.rank(); axis++) {
    int64_t& extent = result[result.rank() - other.rank() + axis];
    if (extent == 1) extent = other[axis];
    require(other[axis] == 1 || other[axis] == extent, "cannot broadcast shapes {} and {} together",
            a, b);
  }
  return result;
}

Layout broadcast(const Layout& a, const Layout& b) {
  if (a.str().ends_with(b.str())) return a;
  require(b.str().ends_with(a.str()),
          "operands have layouts \"{}\" and \"{}\", and one must end with the other", a, b);
  return b;
}

struct Arithmetic {
  std::string text;
  std::vector<int64_t> integers;
  std::vector<float> reals;
  Expression expression;

  static void describe(Schema<Arithmetic>& s) {
    s.doc("Applies a function element by element, with broadcasting.");
    s.alias("_ArithmeticGenericOp");
    s.input("operands", "Any tensors.");
    s.schema().max_inputs = kMaxOperands;
    s.schema().is_hidden = true;
    s.required(&Arithmetic::text, "expression_desc", "The call, such as \"add(&0 $0:int32)\".");
    s.arg(&Arithmetic::integers, "integer_constants", {}, "Constants of integer types and bool.");
    s.arg(&Arithmetic::reals, "real_constants", {}, "Constants of float types.");
    s.init(&Arithmetic::init);
  }

  void init(const Node& node) {
    expression = Expression::parse(text, node.inputs.size(), integers, reals);
    // The alias is DALI 2's name. Its `%` has the sign of the dividend, and ours the divisor's.
    using kernels::arithmetic::Function;
    if (expression.function == Function::kMod && !node.schema->alias_of.empty()) {
      expression.function = Function::kRem;
    }
  }

  // Declares the output. The job's constants are in host memory.
  ArithmeticJob plan(Sample& sample) const {
    ArithmeticJob job;
    DType dtypes[kMaxOperands];
    Shape shape;
    Layout layout;
    size_t count = 0;
    for (const auto& [input, dtype, value] : expression.operands) {
      View& operand = job.operands[count];
      operand = input >= 0 ? View(sample.input(input))
                           : View{const_cast<std::byte*>(value.data()), {}, dtype};
      dtypes[count++] = operand.dtype;
      shape = broadcast(shape, operand.shape);
      layout = broadcast(layout, operand.layout);
    }
    job.signature = kernels::arithmetic::Signature::of(expression.function, {dtypes, count});
    sample.set_output(0, shape, job.signature.result,
                      layout.size() == shape.rank() ? layout : Layout());
    return job;
  }

  void run(Sample& sample) const {
    ArithmeticJob job = plan(sample);
    job.out = sample.allocate_output(0);
    kernels::compute(job);
  }

  void run(Batch& batch) const {
    std::vector<ArithmeticJob> jobs;
    jobs.reserve(batch.size());
    batch.for_each([&](Sample& sample) {
      const ArithmeticJob job = plan(sample);
      require(sample.output(0).shape.volume() <= kernels::kMaxGpuVolume,
              "a result of shape {} is too large for the GPU", sample.output(0).shape);
      jobs.push_back(job);
    });
    if (jobs.empty()) return;

    batch.allocate_output(0);
    for (int i = 0; i < batch.size(); i++) jobs[i].out = batch[i].output(0);
    for (size_t k = 0; k < expression.operands.size(); k++) {
      if (expression.operands[k].input >= 0) continue;
      const std::byte* constant = batch.gpu().upload<std::byte>(expression.operands[k].value);
      for (ArithmeticJob& job : jobs) job.operands[k].data = const_cast<std::byte*>(constant);
    }
    HEADRACE_IF_CUDA(kernels::compute_batch)(batch.gpu(), jobs);
  }
};

const auto registered = register_by_device<Arithmetic>("ArithmeticGenericOp");

}  // namespace
}  // namespace headrace
