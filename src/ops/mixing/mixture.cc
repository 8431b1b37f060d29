// Mixture: each sample from one of several data sets, by weight.
#include "op/mixture.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "op/op.h"

namespace headrace {
namespace {

struct MixtureArguments {
  std::vector<float> weights;
  int num_outputs;

  static void describe(Schema<MixtureArguments>& s) {
    s.doc("Takes each sample from one of several sources.");
    s.input("sources", "The values of each source in turn.");
    s.required(&MixtureArguments::weights, "weights", "One for each source.");
    s.arg(&MixtureArguments::num_outputs, "num_outputs", 1, "How many values a source has.");
    OpSchema& schema = s.schema();
    schema.is_hidden = schema.takes_absent = true;
    schema.max_inputs = OpSchema::kUnlimited;
    schema.num_outputs = [](const OpSpec& spec) {
      const auto given = spec.arguments.find("num_outputs");
      const int count =
          given == spec.arguments.end() ? 1 : ArgTraits<int>::from_value(given->second);
      require(count > 0 && std::cmp_less_equal(count, spec.inputs.size()),
              "`num_outputs` is {}, with {} input(s)", count, spec.inputs.size());
      return count;
    };
    s.init(&MixtureArguments::init);
  }

  void init(const Node& node) const {
    require(weights.size() * num_outputs == node.inputs.size(),
            "`weights` has {} value(s) for {} source(s)", weights.size(),
            node.inputs.size() / num_outputs);
    for (const float weight : weights) {
      require(std::isfinite(weight) && weight >= 0, "`weights` must be 0 or more, not {}", weight);
    }
    require(std::ranges::max(weights) > 0, "`weights` are all 0");
  }
};

class Mixture final : public MixtureOperator {
 public:
  explicit Mixture(MixtureArguments arguments) : arguments_(std::move(arguments)) {}

  const std::vector<float>& weights() const override { return arguments_.weights; }

  void run(Sample& sample) const override {
    const int source = sample.workspace().source(sample.index());
    for (int i = 0; i < arguments_.num_outputs; i++) {
      const Tensor& value = sample.input(source * arguments_.num_outputs + i);
      require(value.dtype != DType::kNone, "source {} has no value {} for this sample", source, i);
      // Samples pass one by one, so each is compared with the first of its batch.
      const View& other = sample.workspace().first_shown(sample.node().outputs[i], value);
      if (summary(value) != summary(other)) {
        fail("value {} must be of one kind in all sources, but is {} in one and {} in another", i,
             in_words(value), in_words(other));
      }
      sample.share_output(i, value);
    }
  }

 private:
  static std::tuple<DType, int, Layout, bool> summary(const View& value) {
    return {value.dtype, value.rank(), value.layout, value.is_text};
  }

  static std::string in_words(const View& value) {
    if (value.is_text) return value.rank() == 1 ? "text" : "a list of texts";
    return fmt::format("{}-D {}{}{}", value.rank(), value.dtype,
                       value.layout.empty() ? "" : " with layout ", value.layout);
  }

  MixtureArguments arguments_;
};

const auto registered =
    register_wrapped<MixtureArguments>("Mixture", {Backend::kCpu, Backend::kGpu},
                                       [](MixtureArguments arguments, const Node& /*node*/) {
                                         return std::make_unique<Mixture>(std::move(arguments));
                                       });

}  // namespace
}  // namespace headrace
