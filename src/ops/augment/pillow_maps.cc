#include "ops/augment/pillow_maps.h"

#include <cmath>
#include <numbers>

namespace headrace {

PillowMap affine_map(const AffineMotion& motion, Point2 center) {
  constexpr double kDegree = std::numbers::pi / 180;
  const double angle = motion.angle * kDegree, lean = motion.shear.y * kDegree;
  const double slant = std::tan(motion.shear.x * kDegree);
  // Where the two axes go. Rounding makes a quarter turn exact.
  const auto tidy = [](double x) { return std::round(x * 1e15) / 1e15; };
  const Point2 right{tidy(std::cos(angle - lean) / std::cos(lean)),
                     tidy(std::sin(angle - lean) / std::cos(lean))};
  const Point2 down{tidy(-right.x * slant - std::sin(angle)),
                    tidy(-right.y * slant + std::cos(angle))};

  // Their determinant is 1.
  const double a = down.y / motion.scale, b = -down.x / motion.scale;
  const double c = -right.y / motion.scale, d = right.x / motion.scale;
  const Point2 moved{center.x + motion.shift.x, center.y + motion.shift.y};
  return {a, b, center.x - (a * moved.x + b * moved.y),
          c, d, center.y - (c * moved.x + d * moved.y),
          0, 0};
}

PillowMap perspective_map(const std::array<Point2, 4>& corners, double height, double width) {
  using Vector = std::array<double, 3>;
  const auto cross = [](const Vector& u, const Vector& v) {
    return Vector{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
  };
  const auto point = [&](int i) { return Vector{corners[i].x, corners[i].y, 1}; };
  const auto at = [&](const Vector& line, int i) {
    return line[0] * corners[i].x + line[1] * corners[i].y + line[2];
  };

  // The map's rows are lines: the left edge, the top edge, and the horizon, on which opposite edges
  // meet.
  const Vector left = cross(point(0), point(3)), top = cross(point(0), point(1));
  const Vector horizon =
      cross(cross(left, cross(point(1), point(2))), cross(top, cross(point(3), point(2))));
  const double x_scale = (width - 1) * at(horizon, 2) / at(left, 2) / horizon[2];
  const double y_scale = (height - 1) * at(horizon, 2) / at(top, 2) / horizon[2];
  return {left[0] * x_scale, left[1] * x_scale, left[2] * x_scale,       top[0] * y_scale,
          top[1] * y_scale,  top[2] * y_scale,  horizon[0] / horizon[2], horizon[1] / horizon[2]};
}

PillowMap in_fixed_point(PillowMap map) {
  if (map[1] == 0 && map[3] == 0) return map;
  const auto fixed = [](double x) { return std::floor(x * 65536 + 0.5) / 65536; };
  for (const int row : {0, 3}) {
    const double first_centre = fixed(map[row + 2] + map[row] / 2 + map[row + 1] / 2);
    map[row] = fixed(map[row]), map[row + 1] = fixed(map[row + 1]);
    map[row + 2] = first_centre - (map[row] + map[row + 1]) / 2;
  }
  return map;
}

}  // namespace headrace
