#include "exec/stage_runner.h"

#include <optional>
#include <utility>
#include <vector>

#include "core/gpu_queue.h"
#include "op/branching.h"

namespace headrace {
namespace {

using Action = Stage::Action;

// Queueing this many actions takes about as long as the GPU needs for decoding.
constexpr ptrdiff_t kManyActions = 12;

template <class Work>
void for_live_sample(Iteration& iteration, const Action& action, int index, Work work,
                     bool on_worker = true) {
  if (!iteration.is_live(index, *action.task)) return;
  Sample sample(iteration, *action.task->node, index);
  try {
    const auto stopwatch = iteration.profile().time_sample(action, index, on_worker);
    work(sample);
  } catch (...) {
    iteration.fail(index, sample.node(), std::current_exception());
  }
}

void prepare(Iteration& iteration, const Action& action, int index, bool on_host) {
  for_live_sample(iteration, action, index, [&](Sample& sample) {
    auto& prepared = iteration.prepared(action.number, index);
    prepared = action.mixed->prepare(sample, on_host);
    if (prepared->staged_input != nullptr) {
      iteration.move_to_staging(index, action.task->reads[0], prepared->staged_input);
    }
  });
}

void run_sample(Iteration& iteration, const Action& action, Sample& sample) {
  if (const Condition* condition = action.condition) {
    const bool holds = is_true(sample.input(0));
    iteration.take_branch(sample.index(), holds ? condition->if_true : condition->if_false);
  } else if (action.join != nullptr) {
    merge_from(sample, iteration.takes_branch(sample.index(), action.join->if_true) ? 0 : 1);
  } else {
    action.sample->run(sample);
  }
}

void run_action(Iteration& iteration, const Action& action) {
  Batch batch = iteration.live_batch(*action.task);
  if (batch.size() == 0) return;
  try {
    const auto stopwatch = iteration.profile().time_batch(action);
    if (action.batch != nullptr) {
      action.batch->run(batch);
      iteration.note_state(*action.task->node, *action.batch);
    } else if (action.mixed == nullptr) {
      batch.for_each([&](Sample& sample) { run_sample(iteration, action, sample); });
    } else {
      std::vector<MixedOperator::Prepared*> prepared(batch.size());
      for (int i = 0; i < batch.size(); i++) {
        prepared[i] = iteration.prepared(action.number, batch[i].index()).get();
      }
      action.mixed->launch(batch, prepared);
      if (action.mixed->parses_input()) iteration.note_staging(action.task->reads[0], prepared);
    }
  } catch (...) {
    iteration.fail_batch(std::current_exception(), &batch.node());
  }
}

void release_early(Iteration& iteration, const Action& action) {
  iteration.release_all(action.release);
  for (const int edge : action.release_memory) {
    for (int i = 0; i < iteration.size(); i++) iteration.value(i, edge).owner.reset();
  }
}

// Lets the GPU decode while the host queues the rest, whose arguments then go past other copies.
void flush_early(Iteration& iteration) {
  {
    const auto stopwatch = iteration.profile().time_launch();
    iteration.gpu().flush();
    iteration.gpu().send_ahead();
  }
  iteration.profile().mark_pause();
}

bool gave_up(Iteration& iteration, const Action& action, int sample) {
  if (action.mixed == nullptr || !iteration.is_live(sample, *action.task)) return false;
  const int32_t* flag = iteration.prepared(action.number, sample)->gave_up;
  return flag != nullptr && *flag != 0;
}

}  // namespace

void load_sample(Iteration& iteration, const Stage& stage, int sample, bool on_worker) {
  for (const Action& action : stage.actions) {
    if (!action.reads_storage()) break;
    if (action.reader == nullptr) {
      for_live_sample(
          iteration, action, sample, [&](Sample& view) { action.sample->run(view); }, on_worker);
      continue;
    }
    if (!iteration.is_live(sample, *action.task)) continue;
    const int64_t record = iteration.record(action.number, sample);
    if (record == Readers::kNoRecord) continue;
    Sample view(iteration, *action.task->node, sample);
    try {
      const auto stopwatch = iteration.profile().time_sample(action, sample, on_worker);
      action.reader->load(record, view);
    } catch (...) {
      iteration.fail_to_load(sample, view.node(), *action.reader, record, std::current_exception());
    }
  }
}

void process_sample(Iteration& iteration, const Stage& stage, int sample) {
  for (const Action& action : stage.actions) {
    if (!iteration.takes_branch(sample, action.task->branch)) {
      if (!action.release.empty()) iteration.release(sample, action.release);
      continue;
    }
    if (action.mixed != nullptr) {
      prepare(iteration, action, sample, false);
    } else if (!action.reads_storage()) {
      for_live_sample(iteration, action, sample,
                      [&](Sample& view) { run_sample(iteration, action, view); });
    }
    iteration.profile().measure_outputs(action, sample);
    iteration.release(sample, action.release);
  }
}

void send_ahead(Iteration& iteration) {
  try {
    const gpu::DeviceScope scope(iteration.gpu().device_id());
    iteration.profile().mark_before_sending();
    iteration.gpu().send_ahead();
    iteration.profile().mark_after_sending();
  } catch (...) {
    iteration.fail_batch(std::current_exception());
  }
}

void run_batch(Iteration& iteration, const Stage& stage) {
  IterationProfile& profile = iteration.profile();
  profile.start_work();
  if (!iteration.begin_work()) return;
  try {
    std::optional<gpu::DeviceScope> scope;
    if (stage.kind == Stage::kGpu) scope.emplace(iteration.gpu().device_id());
    if (scope) iteration.take_scratch();
    if (scope) profile.mark_gpu(nullptr);
    for (const Action& action : stage.actions) {
      run_action(iteration, action);
      if (iteration.has_failed()) return;
      if (scope) profile.mark_gpu(&action);
      for (const int edge : action.task->writes) profile.measure_edge(edge);
      release_early(iteration, action);
      const bool decodes = action.mixed != nullptr && action.mixed->parses_input();
      if (decodes && &stage.actions.back() - &action >= kManyActions) flush_early(iteration);
    }
    if (!scope) return;
    const auto stopwatch = profile.time_launch();
    iteration.gpu().flush();
  } catch (...) {
    iteration.fail_batch(std::current_exception());
  }
}

void wait_for_gpu(Iteration& iteration) {
  try {
    const gpu::DeviceScope scope(iteration.gpu().device_id());
    iteration.gpu().finish(std::chrono::microseconds(iteration.runs_on_caller() ? 500 : 0));
    if (!iteration.has_failed()) iteration.profile().read_gpu_times();
  } catch (...) {
    iteration.fail_batch(std::current_exception());
  }
  iteration.profile().leave_gpu();
}

bool gpu_gave_up(Iteration& iteration, const Stage& stage) {
  for (const Action& action : stage.actions) {
    for (int i = 0; action.mixed != nullptr && i < iteration.size(); i++) {
      if (gave_up(iteration, action, i)) return true;
    }
  }
  return false;
}

void prepare_again(Iteration& iteration, const Stage& stage) {
  iteration.parallel_for(iteration.size(), [&](int sample, int /*thread*/) {
    for (const Action& action : stage.actions) {
      if (gave_up(iteration, action, sample)) prepare(iteration, action, sample, true);
    }
  });
}

}  // namespace headrace
