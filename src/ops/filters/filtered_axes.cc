#include "ops/filters/filtered_axes.h"

namespace headrace {

using kernels::filter::kMaxElements;
using kernels::filter::kMaxWindowElements;

FilteredAxes::FilteredAxes(const Shape& shape, const Layout& layout)
    : shape_(shape), count_(shape.rank()) {
  if (layout.empty()) {
    require(count_ >= 1 && count_ <= 3,
            "an input without a layout must have 1 to 3 axes, got shape {}; give it a layout that "
            "names its frames (F) and channels (C)",
            shape);
  } else {
    std::string_view letters = layout.str();
    for (const std::string_view prefix : {"FC", "CF", "F", "C"}) {
      if (first_ == 0 && letters.starts_with(prefix)) first_ = static_cast<int>(prefix.size());
    }
    letters.remove_prefix(first_);
    if (letters.ends_with('C')) {
      channels_ = shape[shape.rank() - 1];
      letters.remove_suffix(1);
    }
    count_ = static_cast<int>(letters.size());
    require(count_ >= 1 && count_ <= 3 && letters.find_first_of("FC") == std::string_view::npos,
            "the input's layout must have 1 to 3 spatial axes, with F before them and C before or "
            "after them, got {}",
            layout);
    frame_axis_ = layout.find('F');
  }
  const Shape slice(std::span(shape.begin() + first_, shape.end()));
  require(shape.volume() == 0 || slice.volume() <= kMaxElements,
          "an image or volume may have at most {} elements, got {}", kMaxElements, slice);
}

void FilteredAxes::check_window(const Shape& extents) const {
  auto elements = static_cast<double>(channels_);
  for (const int64_t extent : extents) elements *= static_cast<double>(extent);
  require(elements <= kMaxWindowElements,
          "a window of {} over {} channel(s) is too large; it may cover at most {} elements",
          extents, channels_, kMaxWindowElements);
}

std::vector<float>& weights_along(kernels::filter::Separable& term, int axis, int count) {
  return axis == count - 1 ? term.x : axis == count - 2 ? term.y : term.z;
}

void FilterOutput::describe(Schema<FilterOutput>& s) {
  s.arg(&FilterOutput::dtype, "dtype",
        "The output's type, by default the input's. Sums are taken in float32, and then rounded "
        "and clamped to it.");
}

void FilterOutput::declare(Sample& sample, const Shape& shape) const {
  const Tensor& input = sample.input(0);
  const DType type = dtype.value_or(DType::kNone) == DType::kNone ? input.dtype : *dtype;
  require(input.dtype != DType::kBool && type != DType::kBool,
          "the input and the output must be numbers, not bool");
  sample.set_output(0, shape, type, input.layout);
}

}  // namespace headrace
