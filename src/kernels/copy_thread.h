// What one GPU thread of a copy does. It also compiles for the host, where tests run it.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/convert.h"
#include "kernels/copy_cursor.h"

namespace headrace::kernels {

template <class T, uint32_t kSize>
struct alignas(sizeof(T) * kSize) Pack {
  T items[kSize];
};

template <class T>
HEADRACE_HOST_DEVICE T load_global(const void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
  return *static_cast<const T*>(address);
#else
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
#endif
}

template <class T>
HEADRACE_HOST_DEVICE void store_global(void* address, const T& value) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
  *static_cast<T*>(address) = value;
#else
  std::memcpy(address, &value, sizeof value);
#endif
}

template <class To, class From>
HEADRACE_HOST_DEVICE To first_bytes_as(const From& value) {
  static_assert(sizeof(To) <= sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

// Copies between two types that are known when compiling. `kConverts` is false to only move bytes.
template <class In, class Out, bool kConverts = true>
struct TypedCopy {
  static constexpr uint32_t kGroup = 16 / (sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out));
  using Inputs = Pack<In, kGroup>;
  using Outputs = Pack<Out, kGroup>;

  // `first` is negative for a group that starts before the output.
  HEADRACE_HOST_DEVICE void copy_group(const CopyTask& task, const TaskChannel* channels,
                                       int32_t first) const {
    if (first < 0 || first + kGroup > task.volume) return copy_part(task, channels, first);

    CopyCursor cursor(task, first);
    Outputs outputs;
    if (cursor.starts_run(kGroup)) {
      const Inputs inputs = load_run(task, cursor.offset());
      const TaskChannel channel = channels[cursor.channel()];
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kGroup; i++) outputs.items[i] = map(task, inputs.items[i], channel);
    } else {
      outputs = walk(task, channels, cursor);
    }
    store_global(task.out + size_t{sizeof(Out)} * first, outputs);
  }

 private:
  static HEADRACE_HOST_DEVICE Out map(const CopyTask& task, In value, const TaskChannel& channel) {
    if constexpr (kConverts) {
      if (task.scales)
        return convert<Out>(fmaf(convert<float>(value), channel.scale, channel.shift));
    }
    return convert<Out>(value);
  }

  static HEADRACE_HOST_DEVICE Inputs load_run(const CopyTask& task, int64_t offset) {
    constexpr auto kSize = static_cast<int64_t>(sizeof(In));
    const int64_t stride = task.axes[0].stride;
    Inputs inputs;
    if (stride == kSize && load_consecutive(task, offset, inputs)) return inputs;
    if (Inputs backwards;
        stride == -kSize && load_consecutive(task, offset - (kGroup - 1) * kSize, backwards)) {
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kGroup; i++) inputs.items[i] = backwards.items[kGroup - 1 - i];
      return inputs;
    }
    const uint8_t* address = task.in + offset;
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kGroup; i++) inputs.items[i] = load_global<In>(address + i * stride);
    return inputs;
  }

  // Takes one load if that is aligned, or else shifts aligned words. Gives up where that gains
  // nothing, or where the words would reach outside the input.
  static HEADRACE_HOST_DEVICE bool load_consecutive(const CopyTask& task, int64_t offset,
                                                    Inputs& inputs) {
    const uint8_t* address = task.in + offset;
    const auto low_bits = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address));
    if (low_bits % sizeof(Inputs) == 0) {
      inputs = load_global<Inputs>(address);
      return true;
    }
    if constexpr (sizeof(In) < 4 && sizeof(Inputs) >= 4) {
      constexpr uint32_t kWords = sizeof(Inputs) / 4;
      const uint32_t skew = low_bits % 4;
      if (offset < skew || offset - skew + 4 * (kWords + 1) > task.in_bytes) return false;
      uint32_t words[kWords + 1];
      HEADRACE_UNROLL
      for (uint32_t i = 0; i <= kWords; i++)
        words[i] = load_global<uint32_t>(address - skew + 4 * i);
      HEADRACE_UNROLL
      for (uint32_t i = 0; i < kWords; i++) {
        words[i] = static_cast<uint32_t>((uint64_t{words[i + 1]} << 32 | words[i]) >> 8 * skew);
      }
      inputs = first_bytes_as<Inputs>(words);
      return true;
    }
    return false;
  }

  // Issues all loads before it uses the first, so that they wait for memory together.
  static HEADRACE_HOST_DEVICE Outputs walk(const CopyTask& task, const TaskChannel* channels,
                                           CopyCursor cursor) {
    In inputs[kGroup];
    uint32_t channel_of[kGroup];
    bool inside[kGroup];
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kGroup; i++) {
      if (i > 0) cursor.advance();
      inside[i] = cursor.inside();
      channel_of[i] = cursor.channel();
      if (inside[i]) {
        inputs[i] = load_global<In>(task.in + cursor.offset());
      } else {
        inputs[i] = kConverts ? In{} : load_global<In>(&channels[channel_of[i]].fill);
      }
    }
    Outputs outputs;
    HEADRACE_UNROLL
    for (uint32_t i = 0; i < kGroup; i++) {
      if constexpr (kConverts) {
        const TaskChannel channel = channels[channel_of[i]];
        const Out mapped = map(task, inputs[i], channel);
        outputs.items[i] = inside[i] ? mapped : first_bytes_as<Out>(channel.fill);
      } else {
        outputs.items[i] = inputs[i];
      }
    }
    return outputs;
  }

  static HEADRACE_HOST_DEVICE void copy_part(const CopyTask& task, const TaskChannel* channels,
                                             int32_t first) {
    HEADRACE_NO_UNROLL
    for (uint32_t i = first < 0 ? 0 : first; i < first + kGroup && i < task.volume; i++) {
      const CopyCursor cursor(task, i);
      const TaskChannel channel = channels[cursor.channel()];
      store_global(task.out + sizeof(Out) * i,
                   cursor.inside() ? map(task, load_global<In>(task.in + cursor.offset()), channel)
                                   : first_bytes_as<Out>(channel.fill));
    }
  }
};

// Copies between any two types, an element at a time.
struct AnyCopy {
  static constexpr uint32_t kGroup = 1;

  DType in, out;

  HEADRACE_HOST_DEVICE void copy_group(const CopyTask& task, const TaskChannel* channels,
                                       int32_t index) const {
    const CopyCursor cursor(task, index);
    const TaskChannel channel = channels[cursor.channel()];

    // Every element fits one of these exactly.
    enum { kReal, kSigned, kUnsigned } kind = kReal;
    double real = 0;
    uint64_t whole = 0;
    if (cursor.inside()) {
      visit(in, [&]<class In>(In) {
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
    visit(out, [&]<class Out>(Out) {
      store_global(task.out + sizeof(Out) * index,
                   !cursor.inside()  ? first_bytes_as<Out>(channel.fill)
                   : kind == kReal   ? convert<Out>(real)
                   : kind == kSigned ? convert<Out>(static_cast<int64_t>(whole))
                                     : convert<Out>(whole));
    });
  }

 private:
  // As visit_dtype, which the GPU cannot call because it throws.
  template <class Visitor>
  static HEADRACE_HOST_DEVICE void visit(DType dtype, Visitor visitor) {
    switch (dtype) {
      case DType::kUint8: return visitor(uint8_t{});
      case DType::kUint16: return visitor(uint16_t{});
      case DType::kUint32: return visitor(uint32_t{});
      case DType::kUint64: return visitor(uint64_t{});
      case DType::kInt8: return visitor(int8_t{});
      case DType::kInt16: return visitor(int16_t{});
      case DType::kInt32: return visitor(int32_t{});
      case DType::kInt64: return visitor(int64_t{});
      case DType::kFloat16: return visitor(Half{});
      case DType::kFloat32: return visitor(float{});
      case DType::kFloat64: return visitor(double{});
      default: return visitor(bool{});
    }
  }
};

// `block` counts from the task's first.
template <class Copy>
HEADRACE_HOST_DEVICE void run_copy_thread(const Copy& copy, const CopyTask& task,
                                          const TaskChannel* channels, uint32_t block,
                                          uint32_t thread) {
  constexpr uint32_t kGroup = Copy::kGroup;
  uint32_t group = block * kCopyBlockGroups + thread, step = kCopyBlockThreads;
  uint32_t end = (task.lead + task.volume + kGroup - 1) / kGroup;
  if (task.tile_pitch != 0) {
    // A warp takes two groups, which fill a sector, from each of 16 rows. A group belongs to the
    // row in which it starts.
    const uint32_t down = task.tiles_across.divide(block);
    const uint32_t across = block - down * task.tiles_across.value;
    const uint64_t row = down * kCopyTileSide + thread / 2 % kCopyTileSide;
    const uint64_t row_start = (row * task.tile_pitch + kGroup - 1) / kGroup;
    const uint64_t row_end = ((row + 1) * task.tile_pitch + kGroup - 1) / kGroup;
    if (row_start >= end) return;
    group = row_start + across * kCopyTileSide + thread / (2 * kCopyTileSide) * 2 + thread % 2;
    step = kCopyBlockThreads / kCopyTileSide;
    end = row_end < end ? row_end : end;
  }
  HEADRACE_NO_UNROLL
  for (uint32_t i = 0; i < kCopyGroupsPerThread && group < end; i++, group += step) {
    copy.copy_group(task, channels + task.first_channel,
                    static_cast<int32_t>(group * kGroup - task.lead));
  }
}

// Calls `run` with the fastest Copy for these types. Each instance costs build time, so only the
// pairs that pipelines commonly meet have one of their own.
template <class Run>
void choose_copy(DType in, DType out, bool scales, Run run) {
  using enum DType;
  if (in == out && !scales) {
    switch (size_of(in)) {
      case 1: return run(TypedCopy<uint8_t, uint8_t, false>());
      case 2: return run(TypedCopy<uint16_t, uint16_t, false>());
      case 4: return run(TypedCopy<uint32_t, uint32_t, false>());
      default: return run(TypedCopy<uint64_t, uint64_t, false>());
    }
  }
  if (in == kUint8 && out == kFloat32) return run(TypedCopy<uint8_t, float>());
  if (in == kUint8 && out == kFloat16) return run(TypedCopy<uint8_t, Half>());
  if (in == kUint8 && out == kInt64) return run(TypedCopy<uint8_t, int64_t>());
  if (in == kUint16 && out == kFloat32) return run(TypedCopy<uint16_t, float>());
  if (in == kInt16 && out == kFloat32) return run(TypedCopy<int16_t, float>());
  if (in == kFloat16 && out == kFloat32) return run(TypedCopy<Half, float>());
  if (in == kFloat32 && out == kFloat32) return run(TypedCopy<float, float>());
  if (in == kFloat32 && out == kFloat16) return run(TypedCopy<float, Half>());
  if (in == kFloat32 && out == kUint8) return run(TypedCopy<float, uint8_t>());
  run(AnyCopy{in, out});
}

}  // namespace headrace::kernels
