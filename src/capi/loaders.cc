// The loader calls.
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "capi/boundary.h"
#include "capi/held_outputs.h"
#include "capi/held_pipeline.h"
#include "exec/loader.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

struct headraceLoader {
  static constexpr const char* kName = "loader";

  headraceLoader(std::shared_ptr<BuiltPipeline> built, const LoaderOptions& options)
      : pipeline(std::move(built)), loader(pipeline->engine, options) {
    require(!pipeline->has_begun, "a loader needs a pipeline that has not run or been restored");
    require(!pipeline->has_loader.exchange(true), "the pipeline has had a loader already");
  }

  std::shared_ptr<BuiltPipeline> pipeline;
  Loader loader;
  std::string state;  // as it was last handed out
};

namespace {

std::optional<bool> chosen(const headraceChoice_t& choice, std::string_view name) {
  switch (number_in(choice)) {
    case HEADRACE_DEFAULT: return std::nullopt;
    case HEADRACE_YES: return true;
    case HEADRACE_NO: return false;
    default: fail(ErrorKind::kValue, "`{}` is {}, which is no choice", name, number_in(choice));
  }
}

LoaderOptions options_of(const headraceLoaderParams_t& params) {
  return {.seed = params.seed,
          .shuffle = chosen(params.shuffle, "shuffle"),
          .training = chosen(params.training, "training"),
          .drop_last = is_true(params.drop_last),
          .rank = params.rank,
          .world_size = params.world_size == 0 ? 1 : params.world_size,
          .is_balanced = is_true(params.balanced),
          .weights = array_of(params.weights, params.num_weights, "weights"),
          .block_shuffle = chosen(params.block_shuffle, "block_shuffle"),
          .shuffle_window = params.shuffle_window,
          .steps_per_epoch = params.steps_per_epoch};
}

}  // namespace

daliResult_t headraceLoaderCreate(headraceLoader_h* out, daliPipeline_h pipeline,
                                  const headraceLoaderParams_t* params) {
  return guarded_new(out, [&] {
    return new headraceLoader(object_of(pipeline).share(),
                              options_of(sized_struct(params, "params")));
  });
}

daliResult_t headraceLoaderDestroy(headraceLoader_h loader) {
  return guarded([&] { delete &object_of(loader); });
}

daliResult_t headraceLoaderGetNumSteps(headraceLoader_h loader, int64_t* count) {
  return guarded([&] { *not_null(count, "count") = object_of(loader).loader.num_steps(); });
}

daliResult_t headraceLoaderNext(headraceLoader_h loader, daliPipelineOutputs_h* out,
                                const cudaStream_t* stream) {
  const daliResult_t result = guarded_new(out, [&]() -> daliPipelineOutputs_h {
    headraceLoader& held = object_of(loader);
    if (stream != nullptr)
      gpu::require_device(held.pipeline->engine.params().device_id.value_or(0));
    std::optional<Outputs> outputs = held.loader.next();
    return outputs ? new HeldOutputs(std::move(*outputs), optional_stream(stream)) : nullptr;
  });
  return result == DALI_SUCCESS && *out == nullptr ? DALI_NO_DATA : result;
}

daliResult_t headraceLoaderGetEpoch(headraceLoader_h loader, int64_t* epoch) {
  return guarded([&] { *not_null(epoch, "epoch") = object_of(loader).loader.epoch(); });
}

daliResult_t headraceLoaderSetEpoch(headraceLoader_h loader, int64_t epoch) {
  return guarded([&] { object_of(loader).loader.set_epoch(epoch); });
}

daliResult_t headraceLoaderGetState(headraceLoader_h loader, const char** json) {
  return guarded([&] {
    headraceLoader& held = object_of(loader);
    not_null(json, "json");
    held.state = held.loader.state();
    *json = held.state.c_str();
  });
}

daliResult_t headraceLoaderSetState(headraceLoader_h loader, const char* json) {
  return guarded([&] { object_of(loader).loader.load_state(not_null(json, "json")); });
}
