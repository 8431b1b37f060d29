// Tells data from stuffing and markers, in groups of 16 bytes that need not be taken in order.
#pragma once

#include <cstdint>

#include "codecs/jpeg/gpu/bits.h"
#include "codecs/jpeg/gpu/job.h"

namespace headrace::codecs::jpeg_gpu {

struct Tally {
  uint32_t bytes, markers;

  HEADRACE_HOST_DEVICE Tally operator+(Tally other) const {
    return {bytes + other.bytes, markers + other.markers};
  }
};

// Where a byte of the stream goes, so that words read with their first bit on top.
HEADRACE_HOST_DEVICE uint32_t stream_address(uint32_t byte) { return byte ^ 3; }

class ByteGroup {
 public:
  static constexpr int kSize = 16;

  // Groups are aligned in the file. They cover the scan and an end marker made up after the file.
  static uint32_t count(const Plan& plan) {
    return (plan.file_size + 1) / kSize - plan.scan_offset / kSize + 1;
  }

  HEADRACE_HOST_DEVICE ByteGroup(const Job& job, uint32_t index) {
    const uint32_t begin = job.plan.scan_offset, size = job.plan.file_size;
    const uint32_t at = (begin / kSize + index) * kSize;
    uint32_t before, after, present = 0xFFFF;
    if (at > begin && at + kSize < size) {
      bytes_ = load_aligned<Words>(job.file + at);
      before = job.file[at - 1];
      after = job.file[at + kSize];
    } else {
      const auto byte_at = [&](uint32_t i) -> uint32_t {
        return i < begin ? 0 : i < size ? job.file[i] : i == size ? 0xFF : kEndOfImage;
      };
      bytes_ = {};
      HEADRACE_UNROLL
      for (int i = 0; i < kSize; ++i) {
        bytes_.words[i / 4] |= byte_at(at + i) << (i % 4 * 8);
        if (at + i < begin || at + i > size + 1) present &= ~(1 << i);
      }
      before = byte_at(at - 1);
      after = byte_at(at + kSize);
    }

    const uint32_t ff = find(0xFF), zero = find(0);
    const uint32_t after_ff = ff << 1 | (before == 0xFF ? 1 : 0);
    const uint32_t stuffed = ff & (zero >> 1 | (after == 0 ? 1 << (kSize - 1) : 0));
    data_ = present & (stuffed | ~(ff | after_ff));
    markers_ = present & after_ff & ~(ff | zero);
    filled_data_ = present & stuffed & after_ff;
  }

  HEADRACE_HOST_DEVICE Tally tally() const {
    return {static_cast<uint32_t>(count_ones(data_)), static_cast<uint32_t>(count_ones(markers_))};
  }

  HEADRACE_HOST_DEVICE void copy_data(uint8_t* out) const {
    HEADRACE_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if ((data_ >> i & 1) != 0) *out++ = byte(i);
    }
  }

  // Any marker ends an interval. False if the next one is needed and this is not its restart
  // marker. `before` is the tally of all groups before this one.
  HEADRACE_HOST_DEVICE bool record_markers(const Job& job, Tally before) const {
    if ((markers_ | filled_data_) == 0) return true;
    const uint32_t needed = job.plan.scan.intervals_needed;
    uint32_t interval = before.markers;
    bool valid = true;
    HEADRACE_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if (interval >= needed) continue;
      if ((filled_data_ >> i & 1) != 0) valid = false;
      if ((markers_ >> i & 1) == 0) continue;
      job.interval_ends[interval] = 8 * (before.bytes + count_ones(data_ & ((1 << i) - 1)));
      if (interval + 1 < needed && byte(i) != kFirstRestart + interval % 8) valid = false;
      ++interval;
    }
    return valid;
  }

 private:
  static constexpr uint32_t kFirstRestart = 0xD0, kEndOfImage = 0xD9;

  struct alignas(kSize) Words {
    uint32_t words[kSize / 4];
  };

  HEADRACE_HOST_DEVICE uint8_t byte(int i) const { return byte_of(bytes_.words[i / 4], i % 4); }

  // A bit for each byte that equals `value`.
  HEADRACE_HOST_DEVICE uint32_t find(uint32_t value) const {
    uint32_t found = 0;
    HEADRACE_UNROLL
    for (int i = 0; i < kSize / 4; ++i) {
      const uint32_t difference = bytes_.words[i] ^ (value * 0x01010101);
      const uint32_t top_bits =
          ~(((difference & 0x7F7F7F7F) + 0x7F7F7F7F) | difference) & 0x80808080;
      found |= top_bits * 0x00204081 >> 28 << (4 * i);  // gathers the four at the top
    }
    return found;
  }

  Words bytes_;
  uint32_t data_, markers_;  // a bit for each byte
  uint32_t filled_data_;     // FF FF 00, which is invalid and which libjpeg reads in two ways
};

}  // namespace headrace::codecs::jpeg_gpu
