// noise.salt_and_pepper: turns random pixels white or black.
#include <cstring>
#include <limits>

#include "core/convert.h"
#include "ops/random/noisy_output.h"

namespace headrace {
namespace {

double chance_from(const PerSample<float>& argument, const Sample& sample, std::string_view name) {
  const float chance = argument(sample);
  require(chance >= 0 && chance <= 1, "`{}` must be from 0 to 1, got {}", name, chance);
  return chance;
}

// The bits of an element that holds the argument, or else the type's white or black.
uint64_t grain_bits(const PerSample<float>& argument, const Sample& sample, bool is_salt) {
  const DType dtype = sample.input(0).dtype;
  const float bound = is_floating(dtype) ? 1 : std::numeric_limits<float>::infinity();
  const float value = argument.given() ? argument(sample) : is_salt ? bound : -bound;
  return visit_dtype(dtype, [value]<class T>(T) {
    const T element = convert<T>(value);
    uint64_t bits = 0;
    std::memcpy(&bits, &element, sizeof element);
    return bits;
  });
}

struct SaltAndPepper {
  PerSample<float> prob, salt_vs_pepper, salt_val, pepper_val;
  bool per_channel = false;

  static void describe(Schema<SaltAndPepper>& s) {
    s.doc("Sets random pixels to a bright value (salt) or a dark one (pepper).");
    s.random();
    s.input("input", "Numbers of any shape. Without a layout, the last axis holds the channels.");
    s.arg(&SaltAndPepper::prob, "prob", 0.05f, "The chance that a pixel is replaced.");
    s.arg(&SaltAndPepper::salt_vs_pepper, "salt_vs_pepper", 0.5f,
          "The chance that a replaced pixel is salt.");
    s.arg(&SaltAndPepper::salt_val, "salt_val",
          "The bright value. By default it is the largest integer of the type, or 1.0.");
    s.arg(&SaltAndPepper::pepper_val, "pepper_val",
          "The dark value. By default it is the smallest integer of the type, or -1.0.");
    s.arg(&SaltAndPepper::per_channel, "per_channel", false,
          "Whether each channel of a pixel gets a draw of its own.");
  }

  kernels::noise::SaltAndPepperParams plan(Sample& sample) const {
    declare_noisy_output(sample);
    const double noisy = chance_from(prob, sample, "prob") * 0x1p32;
    const double salty = chance_from(salt_vs_pepper, sample, "salt_vs_pepper") * noisy;
    kernels::noise::SaltAndPepperParams params{
        sample.random().bits(), static_cast<uint64_t>(salty), static_cast<uint64_t>(noisy),
        grain_bits(salt_val, sample, true), grain_bits(pepper_val, sample, false)};

    const Tensor& input = sample.input(0);
    const int axis = input.layout.empty() ? input.rank() - 1 : input.layout.find('C');
    if (!per_channel && axis >= 0 && input.shape.volume() > 0) {
      params.channels = input.shape[axis];
      params.channel_stride = input.shape.strides()[axis];
    }
    return params;
  }
};

const auto registered =
    register_op<SaltAndPepper>("noise__SaltAndPepper", kernels::noise::salt_and_pepper,
                               HEADRACE_IF_CUDA(kernels::noise::salt_and_pepper_batch));

}  // namespace
}  // namespace headrace
