#include "ops/tensor/out_of_bounds.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace headrace {
namespace {

using kernels::Border;

struct Padding {
  std::string_view name;
  Border border;
};

constexpr Padding kPaddings[] = {
    {"pad", Border::kConstant},        {"constant", Border::kConstant},
    {"const", Border::kConstant},      {"fill", Border::kConstant},
    {"edge", Border::kClamp},          {"clamp", Border::kClamp},
    {"reflect", Border::kReflect},     {"reflect_1001", Border::kReflect},
    {"reflect1001", Border::kReflect}, {"reflect_101", Border::kMirror},
    {"reflect101", Border::kMirror},   {"wrap", Border::kWrap},
};

constexpr const char* kPolicyDoc =
    R"(For a window that leaves the input: "error" fails, "pad" or "constant" puts `fill_values` )"
    R"(where there is no data, and "trim_to_shape" shrinks the window.)";
constexpr const char* kFillValuesDoc =
    "Output values for padding: one in all, or one for each channel of the output.";

}  // namespace

int64_t to_coordinate(double value, std::string_view what) {
  require(std::abs(value) < 0x1p40, "{} is {:g}, which is out of range", what, value);
  return static_cast<int64_t>(value);
}

void require_inside(const Box& window, const Shape& shape, std::string_view advice) {
  for (int axis = 0; axis < shape.rank(); axis++) {
    const int64_t start = window.start[axis], end = start + window.extent[axis];
    require(start >= 0 && end <= shape[axis],
            "window {} is out of bounds for an input of shape {}: it spans [{}, {}) on axis {}{}",
            window.extent, shape, start, end, axis, advice);
  }
}

void OutOfBounds::describe(Schema<OutOfBounds>& s) {
  s.arg(&OutOfBounds::policy_name_, "out_of_bounds_policy", "error", kPolicyDoc);
  s.arg(&OutOfBounds::fill_values_, "fill_values", {0}, kFillValuesDoc);
  s.init(&OutOfBounds::init);
}

void OutOfBounds::init(const Node& /*node*/) { set_policy(policy_name_, false); }

void OutOfBoundsOrBorder::describe(Schema<OutOfBoundsOrBorder>& s) {
  using Self = OutOfBoundsOrBorder;
  s.arg<std::string>(&Self::policy_name_, "out_of_bounds_policy", "error", kPolicyDoc).doc +=
      R"( Others pad with the input itself. Before abcd, "edge" or "clamp" puts aaa, "reflect" )"
      R"(or "reflect_1001" cba, "reflect_101" dcb and "wrap" bcd.)";
  s.arg<std::vector<float>>(&Self::fill_values_, "fill_values", {0}, kFillValuesDoc);
  s.init(&Self::read_policy);
}

void OutOfBoundsOrBorder::read_policy(const Node& /*node*/) { set_policy(policy_name_, true); }

void OutOfBounds::set_policy(std::string_view name, bool may_extend) {
  std::string word(name);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto* padding = std::ranges::find(kPaddings, word, &Padding::name);
  if (word == "error" || word == "trim_to_shape") {
    policy_ = word == "error" ? Policy::kError : Policy::kTrim;
  } else if (padding != std::end(kPaddings) &&
             (may_extend || padding->border == Border::kConstant)) {
    policy_ = Policy::kPad;
    border_ = padding->border;
  } else {
    fail(ErrorKind::kValue,
         R"(`out_of_bounds_policy` is "{}", and must be "error", "pad"{} or "trim_to_shape")", name,
         may_extend ? R"(, "edge", "reflect", "reflect_101", "wrap")" : "");
  }
}

kernels::CopyParams OutOfBounds::cut(Box& window, const Shape& shape) const {
  if (policy_ == Policy::kError) {
    require_inside(window, shape, R"(; `out_of_bounds_policy` may be "pad" or "trim_to_shape")");
  }
  kernels::CopyParams params;
  for (int axis = 0; axis < shape.rank(); axis++) {
    int64_t &start = window.start[axis], &extent = window.extent[axis];
    if (policy_ == Policy::kTrim) {
      const int64_t end = std::clamp<int64_t>(start + extent, 0, shape[axis]);
      start = std::clamp<int64_t>(start, 0, shape[axis]);
      extent = end - start;
    }
    params.axes[axis] = {axis, start, 1, std::clamp<int64_t>(-start, 0, extent),
                         std::clamp<int64_t>(shape[axis] - start, 0, extent)};
  }
  return params;
}

kernels::CopyParams OutOfBounds::plan(Sample& sample, Box window, DType dtype,
                                      Layout layout) const {
  const Tensor& input = sample.input(0);
  kernels::CopyParams params = cut(window, input.shape);
  sample.set_output(0, window.extent, dtype == DType::kNone ? input.dtype : dtype, layout);
  if (pads()) params.fill = fill_values_;
  if (fills_by_channel()) {
    params.channel_axis = layout.empty() ? input.rank() - 1 : layout.find('C');
    require(params.channel_axis >= 0,
            "`fill_values` has {} values, but the input has no channels: its layout is \"{}\"",
            fill_values_.size(), layout);
    const int64_t channels = window.extent[params.channel_axis];
    require(std::ssize(fill_values_) == channels, "`fill_values` has {} values for {} channels",
            fill_values_.size(), channels);
  }
  return params;
}

}  // namespace headrace
