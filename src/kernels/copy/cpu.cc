// The copy on the CPU. It goes piece by piece, each small enough for the first-level cache: one
// step gathers the piece's elements in output order, and another converts them. So the first knows
// only sizes, the second no geometry, and either is left out where it has nothing to do.
#include "kernels/copy/copy.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "kernels/copy/convert.h"
#include "kernels/copy/gather.h"
#include "kernels/copy/pad.h"
#include "kernels/copy/plan.h"

namespace headrace::kernels {
namespace {

constexpr int64_t kPieceElements = 1024;
constexpr int64_t kCacheLine = 64;
constexpr int64_t kStripPixels = 128;  // cache lines of input that a transposition keeps in use
constexpr int64_t kBufferBytes = kPieceElements * sizeof(uint64_t);

// The parts that the plan's axes play. Each of the others is a plain loop.
struct Roles {
  int pixels;         // runs along a row
  int channels = -1;  // a short last axis, which is handled as part of a pixel
  int rows = -1;      // moves through the input in smaller steps than `pixels`, so it runs faster
};

Roles assign_roles(const CopyPlan& plan, bool moves_bytes) {
  const int last = plan.rank - 1;
  Roles roles{last};
  const bool can_pad =
      (moves_bytes || plan.scales) && (plan.channel_axis < 0 || plan.channel_axis == last);
  if (plan.axes[last].extent <= RowPattern::kMaxChannels && plan.axes[last].extent > 1 &&
      plan.channel_axis != last - 1 && (can_pad || !plan.axes[last].pads())) {
    roles = {last - 1, last};
  }
  int64_t finest = std::abs(plan.axes[roles.pixels].stride);
  for (int axis = 0; axis < roles.pixels; axis++) {
    if (plan.axes[axis].count() > 1 && std::abs(plan.axes[axis].stride) < finest) {
      roles.rows = axis;
      finest = std::abs(plan.axes[axis].stride);
    }
  }
  return roles;
}

class Copier {
 public:
  Copier(const CopyJob& job, const CopyPlan& plan)
      : job_(job),
        plan_(plan),
        moves_bytes_(!plan.scales && job.in.dtype == job.out.dtype),
        roles_(assign_roles(plan, moves_bytes_)),
        pattern_(row_pattern()),
        gather_(pattern_, job.in.raw()),
        piece_pixels_(piece_pixels()) {
    auto pitch = static_cast<int64_t>(size_of(job.out.dtype));
    for (int axis = plan.rank - 1; axis >= 0; pitch *= plan.axes[axis--].extent) {
      pitches_[axis] = pitch;
    }
    if (!moves_bytes_) converter_.emplace(job.in.dtype, job.out.dtype, plan.scales);
    if (plan.scales) tabulate_scales();
  }

  void run() const {
    write_padding(job_, plan_, roles_.pixels + 1);
    walk(0, plan_.offset, job_.out.as<uint8_t>(), 0);
  }

 private:
  RowPattern row_pattern() const {
    RowPattern pattern{static_cast<int>(size_of(job_.in.dtype)),
                       roles_.rows < 0 ? 0 : plan_.axes[roles_.rows].stride,
                       plan_.axes[roles_.pixels].stride};
    if (roles_.channels >= 0) pattern.channels = plan_.axes[roles_.channels];
    if (moves_bytes_ && pattern.channels.pads()) {
      for (int c = 0; c < pattern.channels.extent; c++) {
        pattern.blanks[c] = fill_bits(channel_values(job_.params, c).fill, job_.out.dtype);
      }
    }
    return pattern;
  }

  int64_t piece_pixels() const {
    const int64_t all = plan_.axes[roles_.pixels].count();
    if (moves_bytes_ && gather_.is_contiguous() && roles_.rows < 0) return all;
    const bool transposes = gather_.rows_at_once() > 1 ||
                            (roles_.rows >= 0 && std::abs(pattern_.pixel_stride) >= kCacheLine);
    return std::min(
        {all, kPieceElements / pattern_.channels.extent, transposes ? kStripPixels : all});
  }

  // Whether the scale changes from element to element, and starts over with each pixel.
  bool scales_repeat() const {
    return roles_.channels >= 0 &&
           (plan_.channel_axis == roles_.channels || pattern_.channels.pads());
  }

  void tabulate_scales() {
    const PlanAxis& channels = pattern_.channels;
    const int64_t period = scales_repeat()          ? channels.extent
                           : plan_.channel_axis < 0 ? 1
                                                    : plan_.axes[plan_.channel_axis].extent;
    scales_.resize(scales_repeat() ? period * piece_pixels_ : period);
    shifts_.resize(scales_.size());
    for (int64_t c = 0; c < period; c++) {
      ChannelValues values = channel_values(job_.params, c);
      // A channel of padding is gathered as zeros, which this turns into the fill value.
      if (scales_repeat() && (c < channels.begin || c >= channels.end)) {
        values = {Affine::kZero, values.fill};
      }
      for (size_t i = c; i < scales_.size(); i += period) {
        scales_[i] = values.scale;
        shifts_[i] = values.shift;
      }
    }
  }

  Affine affine(int64_t channel, int64_t row, int64_t pixel) const {
    if (!plan_.scales) return {};
    if (scales_repeat()) return {scales_.data(), shifts_.data(), true};
    if (plan_.channel_axis == roles_.pixels) return {&scales_[pixel], &shifts_[pixel], true};
    if (roles_.rows >= 0 && plan_.channel_axis == roles_.rows) channel = row;
    return {&scales_[channel], &shifts_[channel], false};
  }

  void walk(int axis, int64_t offset, uint8_t* out, int64_t channel) const {
    if (axis == roles_.rows) axis++;
    if (axis == roles_.pixels) return copy_rows(offset, out, channel);
    const PlanAxis& along = plan_.axes[axis];
    for (int64_t i = along.begin; i < along.end; i++, offset += along.stride) {
      walk(axis + 1, offset, out + i * pitches_[axis], axis == plan_.channel_axis ? i : channel);
    }
  }

  void copy_rows(int64_t offset, uint8_t* out, int64_t channel) const {
    const PlanAxis& xs = plan_.axes[roles_.pixels];
    const PlanAxis ys = roles_.rows < 0 ? PlanAxis{1, 0, 1, 0} : plan_.axes[roles_.rows];
    const int64_t pitch = roles_.rows < 0 ? 0 : pitches_[roles_.rows];
    const int64_t piece_rows = gather_.rows_at_once();
    alignas(kCacheLine) std::array<uint8_t, kBufferBytes> buffer;

    for (int64_t x = xs.begin; x < xs.end; x += piece_pixels_) {
      const int64_t pixels = std::min(piece_pixels_, xs.end - x);
      const int64_t row_bytes = pixels * pattern_.pixel_bytes();
      for (int64_t y = ys.begin; y < ys.end; y += piece_rows) {
        const int64_t rows = std::min(piece_rows, ys.end - y);
        const int64_t from = offset + (x - xs.begin) * xs.stride + (y - ys.begin) * ys.stride;
        uint8_t* to = out + x * pitches_[roles_.pixels] + y * pitch;
        if (!converter_) {
          gather_(from, to, pitch, rows, pixels);
          continue;
        }
        const uint8_t* ordered = job_.in.as<const uint8_t>() + from;
        if (!gather_.is_contiguous()) {
          gather_(from, buffer.data(), row_bytes, rows, pixels);
          ordered = buffer.data();
        }
        for (int64_t i = 0; i < rows; i++) {
          (*converter_)(ordered + i * row_bytes, to + i * pitch, pixels * pattern_.channels.extent,
                        affine(channel, y + i, x));
        }
      }
    }
  }

  const CopyJob& job_;
  const CopyPlan& plan_;
  bool moves_bytes_;
  Roles roles_;
  RowPattern pattern_;
  Gather gather_;
  int64_t piece_pixels_;
  std::array<int64_t, kMaxRank> pitches_{};  // through the output, in bytes
  std::optional<Converter> converter_;
  std::vector<float> scales_, shifts_;
};

}  // namespace

void copy(const CopyJob& job) {
  if (job.out.shape.volume() == 0) return;
  const CopyPlan plan(job);
  if (plan.reads) {
    Copier(job, plan).run();
  } else {
    write_padding(job, plan, plan.rank);
  }
}

}  // namespace headrace::kernels
