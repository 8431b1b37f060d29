// Demosaicing by a variable number of gradients (Chang, Cheung and Pang, 1999), for bytes. It has
// no branch on the data and keeps to 16 bits, so that a compiler can vectorise a loop over sites.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/portable.h"

namespace headrace::kernels::bayer {

// Each row has green and one of red and blue, which is its `own`.
struct Colors {
  int own, green, other;
};

// How fast the image changes in one of eight directions, doubled, and four times its colours
// there.
struct Direction {
  HEADRACE_HOST_DEVICE Direction(int gradient, Colors sums)
      : gradient(gradient), own(sums.own), green(sums.green), other(sums.other) {}

  int16_t gradient, own, green, other;
};

HEADRACE_HOST_DEVICE int16_t gap(int a, int b) { return std::abs(static_cast<int16_t>(a - b)); }

// `at(dy, dx)` reads a neighbour. Each rule is written for one direction, and turned or mirrored.
template <int kY, int kX, class At>
HEADRACE_HOST_DEVICE Direction look_straight(At at, bool is_green) {
  const auto p = [&](int ahead, int aside) {
    return at(ahead * kY + aside * kX, ahead * kX + aside * kY);
  };
  const auto step = [&](int ahead, int aside) { return gap(p(ahead, aside), p(ahead - 2, aside)); };
  const int gradient =
      2 * (step(1, 0) + step(2, 0)) + step(1, -1) + step(1, 1) + step(2, -1) + step(2, 1);
  const int same = 2 * (p(0, 0) + p(2, 0)), next = 4 * p(1, 0);
  if (!is_green) return {gradient, {same, next, 2 * (p(1, -1) + p(1, 1))}};
  const int sides = p(0, -1) + p(0, 1) + p(2, -1) + p(2, 1);
  return {gradient, {kY == 0 ? next : sides, same, kY == 0 ? sides : next}};
}

template <int kY, int kX, class At>
HEADRACE_HOST_DEVICE Direction look_diagonally(At at, bool is_green) {
  const auto p = [&](int y, int x) { return at(y * kY, x * kX); };
  const auto step = [&](int y, int x, int back) { return gap(p(y, x), p(y - back, x - back)); };
  const int central = 2 * (step(1, 1, 2) + step(2, 2, 2));
  if (is_green) {
    return {central + 2 * (step(2, 1, 2) + step(1, 2, 2)),
            {2 * (p(0, 1) + p(2, 1)), 4 * p(1, 1), 2 * (p(1, 0) + p(1, 2))}};
  }
  return {central + step(1, 0, 1) + step(0, 1, 1) + step(2, 1, 1) + step(1, 2, 1),
          {2 * (p(0, 0) + p(2, 2)), p(1, 0) + p(0, 1) + p(2, 1) + p(1, 2), 4 * p(1, 1)}};
}

// Adds the mean differences between colours, over the smoother directions, to the site's value.
template <class... Directions>
HEADRACE_HOST_DEVICE Colors mix_directions(int site, bool is_green, Directions... directions) {
  int16_t least = INT16_MAX, most = 0, count = 0, own = 0, green = 0, other = 0;
  ((least = std::min(least, directions.gradient), most = std::max(most, directions.gradient)), ...);
  const int16_t limit = least + (most >> 1);
  const auto add = [&](const Direction& direction) {
    const int16_t taken = direction.gradient <= limit ? -1 : 0;
    count -= taken;
    own += direction.own & taken;
    green += direction.green & taken;
    other += direction.other & taken;
  };
  (add(directions), ...);
  const int16_t base = (4 * site + 2) * count - (is_green ? green : own);
  const auto level = [&](int16_t sum) {
    const int16_t total = base + sum;
    const auto whole = static_cast<int16_t>(static_cast<float>(total) / (4.0f * count));
    return std::max<int16_t>(0, std::min<int16_t>(whole, 255));
  };
  return {is_green ? level(own) : site, is_green ? site : level(green), level(other)};
}

template <class At>
HEADRACE_HOST_DEVICE Colors follow_gradients(At at, bool is_green) {
  return mix_directions(at(0, 0), is_green, look_straight<-1, 0>(at, is_green),
                        look_straight<1, 0>(at, is_green), look_straight<0, -1>(at, is_green),
                        look_straight<0, 1>(at, is_green), look_diagonally<-1, -1>(at, is_green),
                        look_diagonally<-1, 1>(at, is_green), look_diagonally<1, -1>(at, is_green),
                        look_diagonally<1, 1>(at, is_green));
}

}  // namespace headrace::kernels::bayer
