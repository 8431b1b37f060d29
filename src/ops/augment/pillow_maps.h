// The maps of Pillow's `Image.transform`, from an output's coordinates to its input's.
#pragma once

#include <array>

namespace headrace {

using PillowMap = std::array<double, 8>;

struct Point2 {
  double x = 0, y = 0;
};

// torchvision's parameters. Angles are in degrees, and `angle` turns clockwise.
struct AffineMotion {
  double angle = 0;
  Point2 shift;
  double scale = 1;
  Point2 shear;
};

PillowMap affine_map(const AffineMotion& motion, Point2 center);

// Takes the image's corner pixels to these, which go clockwise from the top left.
PillowMap perspective_map(const std::array<Point2, 4>& corners, double height, double width);

// Pillow finds the nearest pixel of a turned or sheared image with 16 fractional bits.
PillowMap in_fixed_point(PillowMap map);

}  // namespace headrace
