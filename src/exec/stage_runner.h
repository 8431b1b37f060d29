// Does a stage's work for one iteration. These throw nothing: failures go to the iteration.
#pragma once

#include "exec/iteration.h"
#include "graph/stages.h"

namespace headrace {

// The readers of a sample stage, then the rest of it.
void load_sample(Iteration& iteration, const Stage& stage, int sample, bool on_worker);
void process_sample(Iteration& iteration, const Stage& stage, int sample);

// Starts the copy of what has been staged, for a GPU stage that has to wait.
void send_ahead(Iteration& iteration);

// A host stage, or the queueing of a GPU stage.
void run_batch(Iteration& iteration, const Stage& stage);

// Blocks until the GPU has done all that the iteration has queued.
void wait_for_gpu(Iteration& iteration);

// After a GPU stage: whether the GPU gave up on any sample, and preparing those on the host.
bool gpu_gave_up(Iteration& iteration, const Stage& stage);
void prepare_again(Iteration& iteration, const Stage& stage);

}  // namespace headrace
