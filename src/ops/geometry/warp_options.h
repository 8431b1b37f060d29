// What the operators that run on the sampler share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/warp/warp.h"
#include "op/shared_launches.h"
#include "ops/geometry/transform.h"

namespace headrace {

// A sample's D, H and W extents, as far as it has them, in that order.
Shape spatial_extents(const Sample& sample);

// What a `size` argument asks for; nothing if it is empty.
std::optional<Shape> requested_extents(const std::vector<float>& size, int count);

// Declares an output that is like the input but for its spatial extents and type.
void declare_warped(Sample& sample, const Shape& extents, DType dtype);

// One of the sampler's three filters.
Interpolation warp_filter(Interpolation filter, const char* name);

// The argument `pixel_origin`.
class PixelOrigin {
 public:
  static void describe(Schema<PixelOrigin>& s);
  void init(const Node& node) const;

  // From the user's coordinates to the sampler's.
  float shift() const { return name_ == "center" ? 0.5f : 0; }

 private:
  std::string name_;
};

// A matrix for each frame, given as the argument `matrix` or as the second input.
class WarpMatrix {
 public:
  static void describe(Schema<WarpMatrix>& s);
  void init(const Node& node) const;

  // Its finite values, row by row.
  std::vector<float> operator()(const Sample& sample, Frame frame) const;

  bool maps_output_to_input() const { return inverse_map_; }

 private:
  PerFrame<std::vector<float>> matrix_;
  bool inverse_map_ = true;
};

// The arguments of warp_affine and rotate.
class AffineWarpOptions {
 public:
  static void describe(Schema<AffineWarpOptions>& s);
  void init(const Node& node);

  // Declares the output, and returns its spatial extents: `size`, or else `fallback`.
  Shape declare(Sample& sample, const Shape& fallback) const;

  kernels::WarpParams params(const Transform& output_to_input) const;

 private:
  PerSample<std::vector<float>> size_;
  std::optional<float> fill_value_;
  std::optional<DType> dtype_;
  Interpolation filter_ = Interpolation::kLinear;
};

template <class Op>
Registered register_warp(const char* name) {
  return register_sharing_op<Op, kernels::WarpParams>(name, kernels::warp,
                                                      HEADRACE_IF_CUDA(kernels::warp_batch));
}

}  // namespace headrace
