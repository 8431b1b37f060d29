#include "op/sample.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "core/secrets.h"
#include "op/schema.h"

namespace headrace {

Layout Sample::layout(int i) const {
  const Tensor& tensor = input(i);
  const InputInfo& info = node_->schema->input(i);
  if (info.allowed_layouts.empty()) return tensor.layout;
  if (const Layout* found = info.match_layout(tensor.layout, tensor.rank())) return *found;

  const std::string names = fmt::format("{}", fmt::join(info.allowed_layouts, ", "));
  if (tensor.layout.empty()) {
    fail(ErrorKind::kValue, "input `{}` has shape {}, which fits none of the layouts {}", info.name,
         tensor.shape, names);
  }
  fail(ErrorKind::kValue, "input `{}` has layout {}, and must have one of {}", info.name,
       tensor.layout, names);
}

void Sample::set_output(int i, const Shape& shape, DType dtype, Layout layout) {
  checked_bytes(shape, dtype);
  require(layout.empty() || layout.size() == shape.rank(),
          "layout \"{}\" does not fit an output of shape {}", layout, shape);
  // Field by field: building a whole Tensor to assign is much slower.
  Tensor& tensor = output(i);
  tensor.data = nullptr;
  tensor.shape = shape;
  tensor.dtype = dtype;
  tensor.layout = layout;
  tensor.is_text = false;
  tensor.owner.reset();
  tensor.source_info = num_inputs() > 0 ? input(0).source_info : nullptr;
  // In `mask * image`, it is the second input that came from a file.
  for (int k = 1; k < num_inputs() && !tensor.source_info; k++) {
    tensor.source_info = input(k).source_info;
  }
}

void Sample::set_output_like(int i, const View& original) {
  set_output(i, original.shape, original.dtype, original.layout);
  output(i).is_text = original.is_text;
}

const View& Sample::allocate_output(int i, const Shape& shape, DType dtype, Layout layout) {
  set_output(i, shape, dtype, layout);
  return allocate_output(i);
}

const View& Sample::allocate_output(int i) {
  workspace_->allocate(index_, node_->outputs[i]);
  return output(i);
}

void Sample::set_source_info(int i, std::string source) {
  if (source.find("://") != std::string::npos) source = without_secrets(source);
  output(i).source_info = std::make_shared<const std::string>(std::move(source));
}

}  // namespace headrace
