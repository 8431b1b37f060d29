// Turns a batch of filter jobs into passes on the GPU.
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "core/gpu_queue.h"
#include "kernels/copy/copy.h"
#include "kernels/filter/filters.h"
#include "kernels/filter/pass.h"

namespace headrace::kernels::filter {
namespace {

// Above this many taps, a minimum or maximum is faster in two passes.
constexpr int kMaxTapsInOnePass = 49;

// The passes of a batch. Those of one job run in the order they were added.
class Schedule {
 public:
  enum Buffer { kInput, kOutput, kAlongDepth, kAlongHeight, kSumOfTerms, kBuffers };

  // `elements` is the volume of all inputs, none of which is smaller than its output.
  Schedule(GpuQueue& gpu, int64_t elements) : gpu_(gpu), elements_(elements) {}

  // Moves on to a job, and replaces its views with floats if the passes cannot use them.
  void start_job(View& in, View& out) {
    first_ += shape_.volume();
    shape_ = in.shape;
    step_ = 0;
    if (!is_usable(in.dtype)) {
      before_.push_back({in, floats(kInput), CopyParams::identity(in.shape)});
      in = before_.back().out;
    }
    if (!is_usable(out.dtype)) {
      const View result{floats(kOutput).data, out.shape, DType::kFloat32};
      after_.push_back({result, out, CopyParams::identity(out.shape)});
      out = result;
    }
  }

  // The job's part of a temporary buffer.
  View floats(Buffer which) {
    if (!buffers_[which]) buffers_[which] = gpu_.scratch<float>(elements_);
    return {buffers_[which]->data() + first_, shape_, DType::kFloat32};
  }

  // `pass` needs only its extents and window, and any addend, weights and tile width.
  void add(Pass::Kind kind, const View& in, const View& out, Pass pass) {
    pass.in = in.data;
    pass.out = out.data;
    pass.writes_bytes = out.dtype == DType::kUint8;
    pass.row_starts = row_starts(pass);
    if (kind != Pass::kSeparable) pass.tile_width = kColumnThreads;
    launches_[{step_++, kind, in.dtype == DType::kUint8}].push_back(pass);
  }

  const float* upload(const std::vector<float>& weights) { return gpu_.upload<float>(weights); }

  void launch() {
    if (!before_.empty()) copy_batch(gpu_, before_);
    for (const auto& [key, passes] : launches_) {
      launch_passes(gpu_, std::get<Pass::Kind>(key), std::get<bool>(key), passes);
    }
    if (!after_.empty()) copy_batch(gpu_, after_);
  }

 private:
  static bool is_usable(DType dtype) { return dtype == DType::kUint8 || dtype == DType::kFloat32; }

  const int* row_starts(const Pass& pass) {
    const int height = pass.source.height, row = pass.source.row();
    const Window& window = pass.window;
    const int count = (pass.target.height + kRun - 1) / kRun * kRun + whole_groups(window.y.size);
    const int*& table = tables_[{height, row, count, window.y.anchor, window.border}];
    if (table == nullptr) {
      const auto staged = gpu_.stage<int>(count);
      for (int i = 0; i < count; i++) {
        const int y = inside(i - window.y.anchor, height, window.border);
        staged.host[i] = y < 0 ? -1 : y * row;
      }
      table = staged.device;
    }
    return table;
  }

  GpuQueue& gpu_;
  int64_t elements_, first_ = 0;
  Shape shape_{0};
  int step_ = 0;
  std::array<std::optional<Array<float>>, kBuffers> buffers_;
  std::vector<Job<CopyParams>> before_, after_;
  std::map<std::tuple<int, Pass::Kind, bool>, std::vector<Pass>> launches_;
  std::map<std::tuple<int, int, int, int, Border>, const int*> tables_;
};

template <class Params, class Plan>
void schedule_all(GpuQueue& gpu, std::span<const Job<Params>> jobs, Plan plan) {
  int64_t elements = 0;
  for (const auto& job : jobs) elements += job.in.shape.volume();
  Schedule schedule(gpu, elements);
  for (const auto& job : jobs) {
    if (job.out.shape.volume() == 0) continue;
    View in = job.in, out = job.out;
    schedule.start_job(in, out);
    plan(schedule, in, out, job.params);
  }
  schedule.launch();
}

// `weights` is row-major, and `pass` as for Schedule::add.
void add_sum(Schedule& schedule, const View& in, const View& out, Pass pass,
             std::span<const float> weights) {
  const Window& window = pass.window;
  std::vector<float> columns;
  for (int z = 0; z < window.z.size; z++) {
    for (int x = 0; x < window.x.size; x++) {
      for (int y = 0; y < window.y.size; y++) {
        columns.push_back(weights[(z * window.y.size + y) * window.x.size + x]);
      }
      columns.resize(whole_groups(static_cast<int>(columns.size())));
    }
  }
  pass.weights = schedule.upload(columns);
  schedule.add(window.border == Border::kConstant ? Pass::kSumWithFill : Pass::kSum, in, out, pass);
}

// The width that splits a row evenly into the fewest tiles, or 0 if the window leaves no room.
int separable_tile_width(const Extents& extents, Reach across) {
  const int spare_pixels = kMaxSeparableThreads / extents.channels - whole_groups(across.size);
  const int most = spare_pixels / kRun, runs = (extents.width + kRun - 1) / kRun;
  if (most < 1) return 0;
  const int tiles = (runs + most - 1) / most;
  return (runs + tiles - 1) / tiles * kRun * extents.channels;
}

void add_term(Schedule& schedule, View in, const View& out, const Extents& extents, Separable term,
              const float* addend) {
  if (term.z.size() == 1) {
    for (float& weight : term.x) weight *= term.z[0];
  } else {
    const Extents planes_as_rows{.height = extents.depth, .width = extents.plane()};
    const Window window{.y = Reach::centred(term.z.size())};
    const View result = schedule.floats(Schedule::kAlongDepth);
    add_sum(schedule, in, result,
            {.source = planes_as_rows, .target = planes_as_rows, .window = window}, term.z);
    in = result;
  }

  const Reach down = Reach::centred(term.y.size()), across = Reach::centred(term.x.size());
  Pass pass{.source = extents, .target = extents, .window = {.y = down, .x = across}};
  pass.addend = addend;
  pass.tile_width = separable_tile_width(extents, across);
  if (pass.tile_width > 0) {
    std::vector<float> weights(whole_groups(down.size) + whole_groups(across.size));
    std::ranges::copy(term.y, weights.begin());
    std::ranges::copy(term.x, weights.begin() + whole_groups(down.size));
    pass.weights = schedule.upload(weights);
    schedule.add(Pass::kSeparable, in, out, pass);
  } else {
    const View between = schedule.floats(Schedule::kAlongHeight);
    add_sum(schedule, in, between, {.source = extents, .target = extents, .window = {.y = down}},
            term.y);
    pass.window.y = {};
    add_sum(schedule, between, out, pass, term.x);
  }
}

void add_linear(Schedule& schedule, const View& in, const View& out, const LinearParams& params) {
  const Extents source = Extents::of(in, params.axes), target = Extents::of(out, params.axes);
  if (params.terms.empty()) {
    add_sum(schedule, in, out, {.source = source, .target = target, .window = params.window},
            params.weights);
  }
  const float* so_far = nullptr;
  for (const Separable& term : params.terms) {
    const View sum = &term == &params.terms.back() ? out : schedule.floats(Schedule::kSumOfTerms);
    add_term(schedule, in, sum, source, term, so_far);
    so_far = sum.as<float>();
  }
}

void add_rank(Schedule& schedule, const View& in, const View& out, const RankParams& params) {
  const Extents extents = Extents::of(in, 2);
  Pass pass{.source = extents, .target = extents, .window = params.window};
  if (params.pick == RankParams::kMedian) return schedule.add(Pass::kMedian, in, out, pass);

  const Pass::Kind kind = params.pick == RankParams::kLargest ? Pass::kLargest : Pass::kSmallest;
  if (params.window.taps() <= kMaxTapsInOnePass) return schedule.add(kind, in, out, pass);
  View between = schedule.floats(Schedule::kAlongHeight);
  between.dtype = in.dtype;
  pass.window.x = {};
  schedule.add(kind, in, between, pass);
  pass.window = {.x = params.window.x, .border = params.window.border};
  schedule.add(kind, between, out, pass);
}

}  // namespace

void linear_batch(GpuQueue& gpu, std::span<const Job<LinearParams>> jobs) {
  schedule_all(gpu, jobs, add_linear);
}

void rank_batch(GpuQueue& gpu, std::span<const Job<RankParams>> jobs) {
  schedule_all(gpu, jobs, add_rank);
}

}  // namespace headrace::kernels::filter
