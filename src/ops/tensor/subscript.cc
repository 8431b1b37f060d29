// TensorSubscript and SubscriptDimCheck: Python's indexing of nodes.
#include <algorithm>
#include <array>
#include <optional>

#include "op/op.h"

namespace headrace {
namespace {

using Index = PerSample<int64_t>;

void check_count(int num_subscripts, const Tensor& input) {
  if (num_subscripts > input.rank()) {
    fail(ErrorKind::kOutOfRange, "{} indices are too many for shape {}", num_subscripts,
         input.shape);
  }
}

int64_t read_index(const Index& index, const Sample& sample) {
  const Tensor* tensor = index.tensor(sample);
  if (tensor != nullptr && (!is_integer(tensor->dtype) || tensor->rank() != 0)) {
    fail(ErrorKind::kType, "an index must be an integer scalar, but has type {} and shape {}",
         tensor->dtype, tensor->shape);
  }
  return index(sample);
}

// One entry between the brackets.
struct Subscript {
  Index at, lo, hi, step;

  bool is_range() const { return lo.given() || hi.given() || step.given(); }

  kernels::CopyAxis pick(const Sample& sample, int axis, int64_t extent) const {
    const int64_t index = read_index(at, sample);
    if (index < -extent || index >= extent) {
      fail(ErrorKind::kOutOfRange, "index {} is out of range for axis {}, of extent {}", index,
           axis, extent);
    }
    return {axis, index < 0 ? index + extent : index, 1, 0, 1};
  }

  // By Python's rules for slices.
  kernels::CopyAxis range(const Sample& sample, int axis, int64_t extent) const {
    // A step past the extent picks one element at most, and could overflow a stride.
    const int64_t stride =
        step.given() ? std::clamp(read_index(step, sample), -extent - 1, extent + 1) : 1;
    if (stride == 0) fail(ErrorKind::kValue, "the step for axis {} is zero", axis);
    const int64_t lowest = stride > 0 ? 0 : -1, highest = lowest + extent;
    const auto bound = [&](const Index& given, int64_t fallback) {
      if (!given.given()) return fallback;
      const int64_t index = read_index(given, sample);
      return std::clamp(index < 0 ? index + extent : index, lowest, highest);
    };
    const int64_t start = bound(lo, stride > 0 ? lowest : highest);
    const int64_t stop = bound(hi, stride > 0 ? highest : lowest);
    const int64_t count = (stop - start + stride - (stride > 0 ? 1 : -1)) / stride;
    return count > 0 ? kernels::CopyAxis{axis, start, stride, 0, count} : kernels::CopyAxis{axis};
  }
};

constexpr std::pair<const char*, Index Subscript::*> kParts[] = {{"at", &Subscript::at},
                                                                 {"lo", &Subscript::lo},
                                                                 {"hi", &Subscript::hi},
                                                                 {"step", &Subscript::step}};

Index bind_index(const Node& node, const std::string& name) {
  if (const auto edge = node.argument_edges.find(name); edge != node.argument_edges.end()) {
    return {edge->second, std::string_view(edge->first)};
  }
  const auto value = node.spec.arguments.find(name);
  return value == node.spec.arguments.end() ? Index()
                                            : Index(std::get<int64_t>(value->second), true);
}

struct TensorSubscript {
  int num_subscripts = 0;
  std::optional<int> ellipsis;
  std::array<Subscript, kMaxRank> subscripts;

  static void describe(Schema<TensorSubscript>& s) {
    s.doc("Picks elements and ranges along axes, as NumPy's basic indexing does.");
    s.alias("_TensorSubscript");
    s.input("data", "Any tensors.");
    s.schema().is_hidden = true;
    s.arg(&TensorSubscript::num_subscripts, "num_subscripts", 0, "The input needs as many axes.");
    s.arg(&TensorSubscript::ellipsis, "ellipsis",
          "The subscripts from this one on belong to the last axes.");
    for (int i = 0; i < kMaxRank; i++) {
      for (const auto& [name, part] : kParts) {
        s.schema().arguments.push_back({.name = fmt::format("{}_{}", name, i),
                                        .doc = "An index, or a part of a range.",
                                        .type = ArgTraits<int64_t>::kType,
                                        .per_sample = true});
      }
    }
    s.init(&TensorSubscript::init);
  }

  void init(const Node& node) {
    num_subscripts = std::max(num_subscripts, 0);
    for (int i = 0; i < kMaxRank; i++) {
      Subscript& subscript = subscripts[i];
      for (const auto& [name, part] : kParts) {
        subscript.*part = bind_index(node, fmt::format("{}_{}", name, i));
      }
      if (subscript.at.given() && subscript.is_range()) {
        fail(ErrorKind::kValue, "subscript {} is both an index and a range", i);
      }
      if (subscript.at.given() || subscript.is_range()) {
        num_subscripts = std::max(num_subscripts, i + 1);
      }
    }
    if (ellipsis && (*ellipsis < 0 || *ellipsis > num_subscripts)) {
      fail(ErrorKind::kValue, "`ellipsis` must be from 0 to {}, got {}", num_subscripts, *ellipsis);
    }
  }

  CopyTraits traits() const {
    const auto is_index = [](const Subscript& subscript) { return subscript.at.given(); };
    return {.drops_axes = std::ranges::any_of(subscripts, is_index)};
  }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    check_count(num_subscripts, input);
    const int gap_start = ellipsis.value_or(num_subscripts), gap = input.rank() - num_subscripts;

    kernels::CopyParams params;
    Shape shape;
    std::string letters;
    const Subscript whole;
    for (int axis = 0; axis < input.rank(); axis++) {
      const Subscript& subscript = axis < gap_start         ? subscripts[axis]
                                   : axis < gap_start + gap ? whole
                                                            : subscripts[axis - gap];
      if (subscript.at.given()) {
        params.axes[input.rank() - ++params.dropped] =
            subscript.pick(sample, axis, input.shape[axis]);
        continue;
      }
      params.axes[shape.rank()] = subscript.range(sample, axis, input.shape[axis]);
      shape.push_back(params.axes[shape.rank()].end);
      if (!input.layout.empty()) letters += input.layout[axis];
    }
    sample.set_output(0, shape, input.dtype, Layout(letters));
    return params;
  }
};

struct SubscriptDimCheck {
  int num_subscripts = 0;

  static void describe(Schema<SubscriptDimCheck>& s) {
    s.doc("Passes the data on, if it has enough axes for its subscripts.");
    s.alias("_SubscriptDimCheck");
    s.backends({Backend::kCpu, Backend::kGpu});
    s.input("data", "Any tensors.");
    s.schema().is_hidden = s.schema().shares_inputs = true;
    s.required(&SubscriptDimCheck::num_subscripts, "num_subscripts", "The least number of axes.");
  }

  void run(Sample& sample) const {
    check_count(num_subscripts, sample.input(0));
    sample.share_output(0, sample.input(0));
  }
};

const auto registered = std::array{register_op<TensorSubscript>("TensorSubscript"),
                                   register_op<SubscriptDimCheck>("SubscriptDimCheck")};

}  // namespace
}  // namespace headrace
