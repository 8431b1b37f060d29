#include "op/branching.h"

#include <string>

namespace headrace {
namespace {

std::string summary(const View& value) {
  if (value.is_text) return "text";
  return fmt::format("{} with {} axes and layout \"{}\"", value.dtype, value.rank(), value.layout);
}

bool are_alike(const View& a, const View& b) {
  return a.dtype == b.dtype && a.rank() == b.rank() && a.layout == b.layout &&
         a.is_text == b.is_text;
}

}  // namespace

void merge_from(Sample& sample, int side) {
  const Tensor& value = sample.input(side);
  require(value.dtype != DType::kNone, "the branch that the condition chose has no such sample");
  // Samples pass one by one, so each is compared with the first of its branch and of its batch.
  const View& sibling = sample.workspace().first_shown(sample.node().inputs[side], value);
  if (!are_alike(value, sibling)) {
    fail("the samples of a branch must be alike, but the {} one gives both {} and {}", side == 0,
         summary(sibling), summary(value));
  }
  const View& other = sample.workspace().first_shown(sample.node().outputs[0], value);
  if (!are_alike(value, other)) {
    fail(
        "both branches must give the same type, number of axes and layout, but the true one gives "
        "{} and the false one gives {}",
        summary(side == 0 ? value : other), summary(side == 0 ? other : value));
  }
  sample.output(0) = value;
}

}  // namespace headrace
