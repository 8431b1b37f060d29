// water, sphere and jitter: fixed distortions of an image, which keeps its size.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ops/geometry/warp_options.h"

namespace headrace {
namespace {

namespace warping = kernels::warping;

// An operator whose map an Effect's `map(sample, height, width)` gives.
template <class Effect>
struct Distortion {
  Effect effect;
  PerSample<int> mask;
  float fill_value = 0;
  Interpolation filter = Interpolation::kNearest;

  static void describe(Schema<Distortion>& s) {
    s.input("input", "Images.").layouts("HWC");
    s.include(&Distortion::effect);
    s.arg(&Distortion::mask, "mask", 1, "Zero leaves the image as it is.");
    s.arg(&Distortion::fill_value, "fill_value", 0,
          "The value of all that lies outside the input.");
    s.arg(&Distortion::filter, "interp_type", Interpolation::kNearest,
          "INTERP_NN, INTERP_LINEAR or INTERP_CUBIC.");
    s.init(&Distortion::init);
  }

  void init(const Node& /*node*/) { filter = warp_filter(filter, "interp_type"); }

  kernels::WarpParams plan(Sample& sample) const {
    const Shape extents = spatial_extents(sample);
    declare_warped(sample, extents, sample.input(0).dtype);
    if (mask(sample) == 0) return {};
    return {effect.map(sample, static_cast<int>(extents[0]), static_cast<int>(extents[1])),
            filter,
            kernels::Border::kConstant,
            {fill_value}};
  }
};

struct WaterEffect {
  float ampl_x = 0, ampl_y = 0, freq_x = 0, freq_y = 0, phase_x = 0, phase_y = 0;

  static void describe(Schema<WaterEffect>& s) {
    constexpr float kFrequency = 2 * std::numbers::pi_v<float> / 128;
    s.doc("Ripples images: a sine wave shifts the rows, and a cosine wave the columns.");
    s.arg(&WaterEffect::ampl_x, "ampl_x", 10, "How far rows move sideways, in pixels.");
    s.arg(&WaterEffect::ampl_y, "ampl_y", 10, "How far columns move up and down, in pixels.");
    s.arg(&WaterEffect::freq_x, "freq_x", kFrequency, "Radians from one row to the next.");
    s.arg(&WaterEffect::freq_y, "freq_y", kFrequency, "Radians from one column to the next.");
    s.arg(&WaterEffect::phase_x, "phase_x", 0, "Radians at the first row.");
    s.arg(&WaterEffect::phase_y, "phase_y", 0, "Radians at the first column.");
    s.init(&WaterEffect::init);
  }

  void init(const Node& /*node*/) const {
    for (const float value : {ampl_x, ampl_y, freq_x, freq_y, phase_x, phase_y}) {
      require(std::isfinite(value), "amplitudes, frequencies and phases must be finite; one is {}",
              value);
    }
  }

  warping::WaterMap map(const Sample& /*sample*/, int /*height*/, int /*width*/) const {
    const auto turns = [](double radians) {
      return static_cast<float>(radians / (2 * std::numbers::pi));
    };
    return {{ampl_x, turns(freq_x), turns(phase_x)},
            {ampl_y, turns(freq_y), turns(phase_y) + 0.25f}};
  }
};

struct SphereEffect {
  static void describe(Schema<SphereEffect>& s) {
    s.doc("Bulges images, so that the middle is magnified.");
  }

  static warping::SphereMap map(const Sample& /*sample*/, int height, int width) {
    return {static_cast<float>(width) / 2, static_cast<float>(height) / 2,
            2 / static_cast<float>(std::max({height, width, 1}))};
  }
};

struct JitterEffect {
  int degree = 0;

  static void describe(Schema<JitterEffect>& s) {
    s.doc("Replaces each pixel with a random one of its neighbours.");
    s.random();
    s.arg(&JitterEffect::degree, "nDegree", 2,
          "A neighbour is up to half as many pixels away along each axis.");
    s.init(&JitterEffect::init);
  }

  void init(const Node& /*node*/) const {
    require(degree >= 0, "`nDegree` must not be negative, and is {}", degree);
  }

  warping::JitterMap map(const Sample& sample, int height, int width) const {
    const uint64_t key = sample.random().bits();
    return {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32), degree / 2, width,
            height};
  }
};

[[maybe_unused]] const std::array registered_distortions{
    register_warp<Distortion<WaterEffect>>("Water"),
    register_warp<Distortion<SphereEffect>>("Sphere"),
    register_warp<Distortion<JitterEffect>>("Jitter"),
};

}  // namespace
}  // namespace headrace
