// random.choice: draws, with replacement, from a list or from the first so many integers.
#include <cmath>
#include <cstring>

#include "op/op.h"

namespace headrace {
namespace {

int64_t count_options(const View& options) {
  if (options.rank() > 0) return options.shape[0];
  require(is_integer(options.dtype), "a scalar `a` must be an integer, got {}", options.dtype);
  return read_as<int64_t>(options, "a");
}

std::vector<double> running_totals(const std::vector<float>& chances, int64_t count) {
  require(std::ssize(chances) == count, "`p` has {} values, but there are {} to choose from",
          chances.size(), count);
  std::vector<double> totals;
  totals.reserve(count);
  double total = 0;
  for (const float chance : chances) {
    require(chance >= 0 && std::isfinite(chance), "`p` must be finite and not negative, got {}",
            chance);
    totals.push_back(total += chance);
  }
  require(total > 0, "`p` has only zeros");
  for (double& so_far : totals) so_far /= total;
  return totals;
}

// The first index whose total is above `unit`, without branches, which could not be predicted.
int64_t index_above(const std::vector<double>& totals, double unit) {
  size_t first = 0;
  for (size_t count = totals.size(); count > 1; count -= count / 2) {
    first += totals[first + count / 2 - 1] <= unit ? count / 2 : 0;
  }
  return static_cast<int64_t>(first);
}

struct Choice {
  PerSample<std::vector<int64_t>> shape;
  PerSample<std::vector<float>> p;

  static void describe(Schema<Choice>& s) {
    s.doc("Draws from a list, with replacement. The output has the list's type.");
    s.random();
    s.input("a",
            "The list, or an integer n for 0 to n - 1. Further axes after the first are kept, at "
            "the end of the output's shape.");
    s.input("shape_like", "Has the shape to draw in; its data is not read.")
        .on(InputDevice::kAny)
        .optional();
    s.arg(&Choice::shape, "shape", "The shape to draw in. By default there is one draw.");
    s.arg(&Choice::p, "p",
          "The chance of each entry, relative to their sum. By default all are equally likely.");
    s.init(&Choice::init);
  }

  void init(const Node& node) const {
    require(node.inputs.size() < 2 || !shape.given(),
            "`shape` cannot be given together with an input to take the shape from");
  }

  void run(Sample& sample) const {
    const Tensor& options = sample.input(0);
    const int64_t count = count_options(options);
    require(count > 0, "`a` must offer at least one value, got {}", count);
    const auto totals = p.given() ? running_totals(p(sample), count) : std::vector<double>();

    const Shape draws = sample.num_inputs() > 1 ? sample.input(1).shape
                        : shape.given()         ? Shape(shape(sample))
                                                : Shape();
    Shape extents = draws;
    for (int axis = 1; axis < options.rank(); axis++) extents.push_back(options.shape[axis]);
    // One axis of draws takes the name of the list's. Several have none to take.
    const bool keeps_layout = draws.rank() <= 1 && !options.layout.empty();
    const Layout layout =
        keeps_layout ? Layout(options.layout.str().substr(1 - draws.rank())) : Layout();
    const View& out = sample.allocate_output(0, extents, options.dtype, layout);
    if (out.bytes() == 0) return;

    const size_t size = out.bytes() / draws.volume();
    Random random = sample.random();
    for (std::byte *next = out.as<std::byte>(), *end = next + out.bytes(); next < end;
         next += size) {
      const int64_t index = totals.empty() ? static_cast<int64_t>(random.below(count))
                                           : index_above(totals, random.unit_double());
      // An index below `a` fits its type, so its low bytes are its value.
      const void* chosen = &index;
      if (options.rank() > 0) chosen = options.as<std::byte>() + index * size;
      std::memcpy(next, chosen, size);
    }
  }
};

const auto registered = register_op<Choice>("random__Choice");

}  // namespace
}  // namespace headrace
