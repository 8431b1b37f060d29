// What all iterations of a pipeline share.
#pragma once

#include <memory>
#include <utility>

#include "core/throttle.h"
#include "exec/fused_operator.h"
#include "exec/memory.h"
#include "exec/profiling/profiler.h"
#include "exec/profiling/sample_capture.h"
#include "exec/sibling_branches.h"
#include "exec/threads/worker_pool.h"
#include "graph/stages.h"

namespace headrace {

struct ExecutionContext {
  // Samples can be captured only on edges that fusion has not removed.
  ExecutionContext(PipelineDef def, int num_captured, std::shared_ptr<WorkerPool> shared)
      : graph(with_fused_branches(with_fused_operators(
            build_graph(std::move(def), num_captured > 0 ? Fusion::kOff : Fusion::kOn)))),
        stage_plan(plan_stages(graph, /*keep_values=*/num_captured > 0)),
        memory(graph),
        profiler(std::make_shared<Profiler>(graph, stage_plan.stages.size())),
        capture(num_captured),
        pool(shared ? std::move(shared) : std::make_shared<WorkerPool>(graph.params.num_threads)),
        workers(*pool),
        decoding_in_readers(graph.params.num_threads) {}

  Graph graph;  // only a restored checkpoint changes it, before any iteration
  const StagePlan stage_plan;
  Memory memory;
  const std::shared_ptr<Profiler> profiler;
  SampleCapture capture;
  const std::shared_ptr<WorkerPool> pool;
  WorkerPool& workers;
  Throttle decoding_in_readers;
};

}  // namespace headrace
