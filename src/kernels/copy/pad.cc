#include "kernels/copy/pad.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace headrace::kernels {
namespace {

// Repeats the first `period` bytes until there are `total`.
void repeat(std::byte* data, int64_t period, int64_t total) {
  for (int64_t done = period; done < total; done *= 2) {
    std::memcpy(data + done, data, std::min(done, total - done));
  }
}

class Padder {
 public:
  Padder(const CopyJob& job, const CopyPlan& plan, int padded_axes)
      : job_(job), plan_(plan), padded_axes_(padded_axes) {
    int64_t pitch = element_;
    for (int axis = plan.rank - 1; axis >= 0; pitch *= plan.axes[axis--].extent) {
      pitches_[axis] = pitch;
    }
  }

  void pad(int axis, std::byte* out, int64_t channel) const {
    const PlanAxis& along = plan_.axes[axis];
    fill(axis, out, 0, along.begin, channel);
    if (axis + 1 < padded_axes_) {
      for (int64_t i = along.begin; i < along.end; i++) {
        pad(axis + 1, out + i * pitches_[axis], axis == plan_.channel_axis ? i : channel);
      }
    }
    fill(axis, out, along.end, along.extent, channel);
  }

 private:
  // Fills the indices [from, to) of `axis` whole.
  void fill(int axis, std::byte* out, int64_t from, int64_t to, int64_t channel) const {
    if (from == to) return;
    const int64_t pitch = pitches_[axis];
    if (axis == plan_.channel_axis) {
      for (int64_t i = from; i < to; i++) fill_evenly(out + i * pitch, pitch, i);
    } else if (axis < plan_.channel_axis && job_.params.fill.size() > 1) {
      fill(axis + 1, out + from * pitch, 0, plan_.axes[axis + 1].extent, channel);
      repeat(out + from * pitch, pitch, (to - from) * pitch);
    } else {
      fill_evenly(out + from * pitch, (to - from) * pitch, channel);
    }
  }

  void fill_evenly(std::byte* out, int64_t bytes, int64_t channel) const {
    const uint64_t bits = fill_bits(channel_values(job_.params, channel).fill, job_.out.dtype);
    if (bits == 0 || element_ == 1) {
      std::memset(out, static_cast<int>(bits), bytes);
    } else {
      std::memcpy(out, &bits, element_);
      repeat(out, element_, bytes);
    }
  }

  const CopyJob& job_;
  const CopyPlan& plan_;
  int padded_axes_;
  int64_t element_ = static_cast<int64_t>(size_of(job_.out.dtype));
  std::array<int64_t, kMaxRank> pitches_{};  // through the output, in bytes
};

}  // namespace

void write_padding(const CopyJob& job, const CopyPlan& plan, int axes) {
  while (axes > 0 && !plan.axes[axes - 1].pads()) axes--;
  if (axes > 0) Padder(job, plan, axes).pad(0, job.out.as<std::byte>(), 0);
}

}  // namespace headrace::kernels
