// Affine transforms of points whose coordinates are (x, y, z, ...).
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace headrace {

class Transform {
 public:
  static constexpr int kMaxDimensions = 6;

  // The identity.
  explicit Transform(int64_t dimensions);

  // From a matrix of `dimensions` rows, each with its offset last.
  Transform(int64_t dimensions, std::span<const float> rows);

  // From x towards y, and about an axis by the right-hand rule. Right angles are exact.
  static Transform rotation(double degrees);
  static Transform rotation(double degrees, std::span<const float> axis);

  int dimensions() const { return dimensions_; }
  double& at(int row, int column) { return rows_[row][column]; }
  double at(int row, int column) const { return rows_[row][column]; }
  double& offset(int row) { return at(row, dimensions_); }
  double offset(int row) const { return at(row, dimensions_); }

  // This transform, followed by `next`.
  Transform then(const Transform& next) const;

  // Throws if there is none.
  Transform inverse() const;

  void write(float* rows) const;

 private:
  int dimensions_;
  std::array<std::array<double, kMaxDimensions + 1>, kMaxDimensions> rows_{};
};

}  // namespace headrace
