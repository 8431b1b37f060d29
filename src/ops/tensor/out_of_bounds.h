// What crops and slices do with a window that reaches outside its input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/border.h"
#include "kernels/copy/copy.h"
#include "op/fusable.h"
#include "op/schema_builder.h"

namespace headrace {

// Drops the fraction of a window's position or size. Throws for NaN and absurd magnitudes.
int64_t to_coordinate(double value, std::string_view what);

// Throws unless `window` lies inside `shape`, with `advice` at the end of the message.
void require_inside(const Box& window, const Shape& shape, std::string_view advice = "");

class OutOfBounds {
 public:
  OutOfBounds() = default;

  // For an operator that declares the arguments by itself, and only needs `cut`.
  explicit OutOfBounds(std::string_view policy) { set_policy(policy, false); }

  static void describe(Schema<OutOfBounds>& s);
  void init(const Node& node);

  // Of the copies that `plan` gives for this `dtype`.
  CopyTraits traits(DType dtype) const {
    return {.pads = pads(), .converts = dtype != DType::kNone || fills_by_channel()};
  }

  // Whether the padding is to be the input's own elements, and which.
  bool extends() const { return border_ != kernels::Border::kConstant; }
  kernels::Border border() const { return border_; }

  bool pads() const { return policy_ == Policy::kPad; }
  bool fills_by_channel() const { return pads() && fill_values_.size() > 1; }
  const std::vector<float>& fill_values() const { return fill_values_; }

  // The copy that reads `window` of an input of `shape`, without its fill values. May trim
  // `window`.
  kernels::CopyParams cut(Box& window, const Shape& shape) const;

  // Declares the sample's output as `window` of its input, and returns the copy that makes it.
  kernels::CopyParams plan(Sample& sample, Box window, DType dtype, Layout layout) const;

 protected:
  void set_policy(std::string_view name, bool may_extend);

  std::string policy_name_;
  std::vector<float> fill_values_;

 private:
  enum class Policy { kError, kPad, kTrim };

  Policy policy_ = Policy::kError;
  kernels::Border border_ = kernels::Border::kConstant;
};

// Also takes the policies that extend the input, for `register_extending`.
struct OutOfBoundsOrBorder : OutOfBounds {
  static void describe(Schema<OutOfBoundsOrBorder>& s);
  void read_policy(const Node& node);
};

}  // namespace headrace
