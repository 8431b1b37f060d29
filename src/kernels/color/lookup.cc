#include "kernels/color/lookup.h"

#include <algorithm>
#include <type_traits>

#include "core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/color/lookup.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::kernels::HWY_NAMESPACE {
namespace {

#if HEADRACE_HAS_VECTORS
#if HWY_ARCH_ARM_A64

// NEON looks in 64 bytes at once, which Highway has no operation for. A key past their end leaves
// its lane as it is.
class ShuffleTable {
  using Keys = hn::Vec128<int8_t>;

 public:
  explicit ShuffleTable(const uint8_t* table) : table_(reinterpret_cast<const int8_t*>(table)) {}

  HWY_INLINE Keys operator()(Keys keys) const {
    int8x16_t found = keys.raw;
#pragma GCC unroll 4
    for (int at = 0; at < kByteLevels; at += 64) {
      const uint8x16_t index = vsubq_u8(vreinterpretq_u8_s8(keys.raw), vdupq_n_u8(at));
      found = vqtbx4q_s8(found, vld1q_s8_x4(table_ + at), index);
    }
    return Keys(found);
  }

 private:
  const int8_t* table_;
};

#else

// A shuffle looks in 16 bytes, by the low four bits of an index, and gives 0 if that is negative.
// So each half of the table is kept as differences between its rows of 16, and a key collects those
// up to its own row.
class ShuffleTable {
  using Bytes = hn::ScalableTag<int8_t>;

 public:
  explicit ShuffleTable(const uint8_t* table) {
    for (int i = 0; i < kByteLevels; i++) {
      steps_[i] = static_cast<int8_t>(table[i] ^ (i % kHalf < 16 ? 0 : table[i - 16]));
    }
  }

  HWY_INLINE hn::Vec<Bytes> operator()(hn::Vec<Bytes> keys) const {
    const Bytes d;
    auto index = hn::And(keys, hn::Set(d, kHalf - 1)), low = hn::Zero(d), high = low;
    HWY_UNROLL(8)
    for (int at = 0; at < kHalf; at += 16) {
      low = hn::Xor(low, hn::TableLookupBytesOr0(hn::LoadDup128(d, steps_ + at), index));
      high = hn::Xor(high, hn::TableLookupBytesOr0(hn::LoadDup128(d, steps_ + kHalf + at), index));
      index = hn::Sub(index, hn::Set(d, 16));
    }
    return hn::IfThenElse(hn::Lt(keys, hn::Zero(d)), high, low);
  }

 private:
  static constexpr int kHalf = kByteLevels / 2;
  alignas(16) int8_t steps_[kByteLevels];
};

#endif

// Returns how many elements it has done.
int64_t shuffle_bytes(const LookupTask& task) {
  const hn::ScalableTag<int8_t> d;
  const auto step = static_cast<int64_t>(hn::Lanes(d)) * task.channels;
  const int64_t count = task.elements / step * step;
  const auto* in = reinterpret_cast<const int8_t*>(task.in);
  auto* out = reinterpret_cast<int8_t*>(task.out);
  if (task.channels == 1) {
    const ShuffleTable table(task.tables);
    for (int64_t i = 0; i < count; i += step) hn::StoreU(table(hn::LoadU(d, in + i)), d, out + i);
    return count;
  }
  if (task.channels != 3) return 0;
  const ShuffleTable first(task.tables), second(task.tables + task.table_size),
      third(task.tables + 2 * task.table_size);
  for (int64_t i = 0; i < count; i += step) {
    hn::Vec<decltype(d)> a, b, c;
    hn::LoadInterleaved3(d, in + i, a, b, c);
    hn::StoreInterleaved3(first(a), second(b), third(c), d, out + i);
  }
  return count;
}

#else

int64_t shuffle_bytes(const LookupTask& /*task*/) { return 0; }

#endif

}  // namespace
}  // namespace headrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::kernels {
namespace {

HWY_EXPORT(shuffle_bytes);

template <class Key, class Entry>
void look_up_each(const Key* keys, int64_t count, const std::vector<uint8_t>& entries, void* to) {
  const auto* table = reinterpret_cast<const Entry*>(entries.data());
  const uint64_t last = entries.size() / sizeof(Entry) - 1;
  auto* out = static_cast<Entry*>(to);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    const auto key = static_cast<uint64_t>(+keys[i]);  // huge if negative
    out[i] = table[std::is_same_v<Key, uint8_t> ? key : std::min(key, last)];
  }
}

}  // namespace

void look_up_bytes(const LookupTask& task) {
  const auto [in, tables, out, elements, channels, table_size] = task;
  for (int64_t i = HWY_DYNAMIC_DISPATCH(shuffle_bytes)(task); i < elements; i += channels) {
    for (int64_t c = 0; c < channels; c++) out[i + c] = tables[c * table_size + in[i + c]];
  }
}

void look_up(const Job<LookupEntries>& job) {
  const int64_t count = job.in.shape.volume();
  const size_t entry_size = size_of(job.out.dtype);
  if (job.in.dtype == DType::kUint8 && entry_size == 1) {
    return look_up_bytes({job.in.as<const uint8_t>(), job.params->data(), job.out.as<uint8_t>(),
                          count, 1, kByteLevels});
  }
  visit_dtype(job.in.dtype, [&]<class Key>(Key) {
    if constexpr (std::is_integral_v<Key> && !std::is_same_v<Key, bool>) {
      const auto loop = entry_size == 1   ? look_up_each<Key, uint8_t>
                        : entry_size == 2 ? look_up_each<Key, uint16_t>
                        : entry_size == 4 ? look_up_each<Key, uint32_t>
                                          : look_up_each<Key, uint64_t>;
      loop(job.in.as<const Key>(), count, *job.params, job.out.data);
    }
  });
}

}  // namespace headrace::kernels
#endif
