// How a GPU thread of a copy makes one group of output elements.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/convert.h"
#include "kernels/copy/cursor.h"
#include "kernels/copy/load.h"

namespace headrace::kernels {

// Copies between two types that are known when compiling. Unless it `kConverts` it only moves
// bytes; if it does, float must hold every `In` exactly.
template <class In, class Out, bool kConverts = true>
class TypedCopy {
 public:
  static constexpr uint32_t kGroup = 16 / std::max(sizeof(In), sizeof(Out));

  // Declines an irregular group, such as one that spans two rows.
  HEADRACE_HOST_DEVICE bool copy_group(const CopyTask& task, const TaskChannel* channels,
                                       uint32_t first) const {
    const CopyCursor cursor(task, first);
    Outputs outputs;
    if (cursor.starts_run(kGroup)) {
      outputs = copy_run(task, channels[cursor.channel()], cursor);
    } else if (!cursor.starts_pixels(kGroup)) {
      return false;
    } else if (task.axes[0].extent.value == 3) {
      outputs = copy_pixels<3>(task, channels, cursor);
    } else {
      outputs = copy_pixels<4>(task, channels, cursor);
    }
    store_global(task.out + sizeof(Out) * first, outputs);
    return true;
  }

  HEADRACE_HOST_DEVICE void copy_element(const CopyTask& task, const TaskChannel* channels,
                                         uint32_t index) const {
    const CopyCursor cursor(task, index);
    const TaskChannel channel = channels[cursor.channel()];
    store_global(task.out + sizeof(Out) * index,
                 cursor.inside() ? map(load_global<In>(task.in + cursor.offset()), channel)
                                 : first_bytes_as<Out>(channel.fill));
  }

 private:
  using Inputs = Words<kGroup * sizeof(In)>;
  using Outputs = Words<kGroup * sizeof(Out)>;

  static HEADRACE_HOST_DEVICE Out map(In value, const TaskChannel& channel) {
    if constexpr (kConverts) {
      return convert<Out>(fmaf(convert<float>(value), channel.scale, channel.shift));
    } else {
      return value;
    }
  }

  static HEADRACE_HOST_DEVICE Outputs copy_run(const CopyTask& task, const TaskChannel& channel,
                                               const CopyCursor& cursor) {
    std::array<Out, kGroup> outputs;
    if (!cursor.inside()) {
      HEADRACE_UNROLL
      for (Out& output : outputs) output = first_bytes_as<Out>(channel.fill);
      return first_bytes_as<Outputs>(outputs);
    }
    const Inputs words = load_run<In, kGroup>(task, cursor.offset());
    if constexpr (kConverts) {
      const auto inputs = first_bytes_as<std::array<In, kGroup>>(words);
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kGroup; i++) outputs[i] = map(inputs[i], channel);
      return first_bytes_as<Outputs>(outputs);
    } else {
      return words;
    }
  }

  // Elements that are `kPeriod` apart are of one channel, and evenly spaced in the input.
  template <uint32_t kPeriod>
  static HEADRACE_HOST_DEVICE Outputs copy_pixels(const CopyTask& task, const TaskChannel* channels,
                                                  CopyCursor cursor) {
    const int64_t stride = task.axes[1].stride * task.axes[0].extent.divide(kPeriod);
    std::array<Out, kGroup> outputs;
    HEADRACE_UNROLL
    for (uint32_t phase = 0; phase < kPeriod && phase < kGroup; phase++, cursor.advance()) {
      // Padding loads its fill value again and again, which saves a branch.
      const TaskChannel& channel = channels[cursor.channel()];
      const bool inside = cursor.inside();
      const auto* address =
          inside ? task.in + cursor.offset() : reinterpret_cast<const uint8_t*>(&channel.fill);
      const int64_t step = inside ? stride : 0;
      const auto fill = first_bytes_as<Out>(channel.fill);
      HEADRACE_UNROLL
      for (uint32_t i = phase; i < kGroup; i += kPeriod, address += step) {
        const Out mapped = map(load_global<In>(address), channel);
        outputs[i] = inside || !kConverts ? mapped : fill;
      }
    }
    return first_bytes_as<Outputs>(outputs);
  }
};

// Copies between any two types, an element at a time.
struct AnyCopy {
  static constexpr uint32_t kGroup = 1;

  DType in, out;

  HEADRACE_HOST_DEVICE bool copy_group(const CopyTask& task, const TaskChannel* channels,
                                       uint32_t first) const {
    copy_element(task, channels, first);
    return true;
  }

  HEADRACE_HOST_DEVICE void copy_element(const CopyTask& task, const TaskChannel* channels,
                                         uint32_t index) const {
    const CopyCursor cursor(task, index);
    const TaskChannel channel = channels[cursor.channel()];

    // Every element fits one of these exactly.
    enum { kReal, kSigned, kUnsigned } kind = kReal;
    double real = 0;
    uint64_t whole = 0;
    if (cursor.inside()) {
      visit_element(in, [&]<class In>(In) {
        const In value = load_global<In>(task.in + cursor.offset());
        if (task.scales) {
          real = fmaf(convert<float>(value), channel.scale, channel.shift);
        } else if constexpr (std::is_integral_v<In>) {
          kind = std::is_signed_v<In> ? kSigned : kUnsigned;
          whole = static_cast<uint64_t>(int64_t{0} + value);
        } else {
          real = convert<double>(value);
        }
      });
    }
    visit_element(out, [&]<class Out>(Out) {
      store_global(task.out + sizeof(Out) * index,
                   !cursor.inside()  ? first_bytes_as<Out>(channel.fill)
                   : kind == kReal   ? convert<Out>(real)
                   : kind == kSigned ? convert<Out>(static_cast<int64_t>(whole))
                                     : convert<Out>(whole));
    });
  }
};

// Calls `run` with the fastest Copy for these types. Each instance costs build time, so only the
// pairs that pipelines commonly meet have one of their own.
template <class Run>
void choose_copy(DType in, DType out, bool scales, Run run) {
  using enum DType;
  if (in == out && !scales) {
    return visit_size(in, [&]<class T>(T) { run(TypedCopy<T, T, false>()); });
  }
  if (in == kUint8 && out == kFloat32) return run(TypedCopy<uint8_t, float>());
  if (in == kUint8 && out == kFloat16) return run(TypedCopy<uint8_t, Half>());
  if (in == kUint16 && out == kFloat32) return run(TypedCopy<uint16_t, float>());
  if (in == kInt16 && out == kFloat32) return run(TypedCopy<int16_t, float>());
  if (in == kFloat16 && out == kFloat32) return run(TypedCopy<Half, float>());
  if (in == kFloat32 && out == kFloat32) return run(TypedCopy<float, float>());
  if (in == kFloat32 && out == kFloat16) return run(TypedCopy<float, Half>());
  if (in == kFloat32 && out == kUint8) return run(TypedCopy<float, uint8_t>());
  run(AnyCopy{in, out});
}

}  // namespace headrace::kernels
