#include "plugin/host.h"

#include <memory>
#include <utility>

#include "core/warning.h"
#include "plugin/boundary.h"
#include "plugin/declarations.h"
#include "plugin/npy.h"
#include "plugin/own_memory.h"
#include "plugin/readers.h"
#include "plugin/run.h"

namespace headrace::plugin {
namespace {

Run& run_of(HeadraceRun* run) { return *static_cast<Run*>(run); }

void pass_on_warning(const char* message) {
  serve([&] { warn(std::string(read_text(message))); });
}

template <class Declared>
HeadraceStatus add(HeadraceRegistrar* registrar, const Declared* declared) {
  const HeadraceStatus status =
      serve([&] { registrar->declarations.add(read_struct(declared, "a declaration")); });
  if (status != HEADRACE_OK && registrar->refusal.empty()) {
    serve([&] { registrar->refusal = last_error_message(); });
  }
  return status;
}

HeadraceStatus allocate_output(HeadraceRun* run, int32_t output, size_t bytes, void** data) {
  return serve([&] { *data = run_of(run).allocate_output(output, bytes)->data(); });
}

HeadraceStatus set_output(HeadraceRun* run, int32_t output, const HeadraceBatch* batch) {
  return serve([&] { run_of(run).set_output(output, read_struct(batch, "an output")); });
}

HeadraceStatus parallel_for(HeadraceRun* run, int32_t count,
                            HeadraceStatus (*task)(void*, int32_t, int32_t), void* context) {
  return serve([&] {
    run_of(run).parallel_for(count,
                             [&](int index, int thread) { call(task, context, index, thread); });
  });
}

HeadraceStatus fail_sample(HeadraceRun* run, int32_t sample) {
  return serve([&] { run_of(run).fail_sample(sample, take_last_error()); });
}

HeadraceStatus set_trace(HeadraceRun* run, HeadraceText key, HeadraceText value) {
  return serve(
      [&] { run_of(run).set_trace(std::string(read_text(key)), std::string(read_text(value))); });
}

HeadraceStatus retain(HeadraceRun* run, const void* data, HeadraceHold** hold) {
  return serve([&] {
    BufferPtr buffer = run_of(run).retain(data);
    *hold = buffer ? new HeadraceHold{{std::move(buffer)}} : nullptr;
  });
}

HeadraceStatus allocate(int32_t memory, size_t bytes, void** data, HeadraceHold** hold) {
  return serve([&] {
    *hold = new HeadraceHold{{OwnMemory::allocate(memory, bytes)}};
    *data = (*hold)->memory[0]->data();
  });
}

HeadraceStatus use_gpu(int32_t device_id, HeadraceHold** hold) {
  return serve([&] {
    gpu::require_device(device_id);
    auto made = std::make_unique<HeadraceHold>();
    made->gpu.emplace(device_id);
    *hold = made.release();
  });
}

void release(HeadraceHold* hold) {
  const std::unique_ptr<HeadraceHold> owned(hold);
  if (!owned) return;
  for (BufferPtr& buffer : owned->memory) serve([&] { OwnMemory::release(std::move(buffer)); });
}

HeadraceStatus copy(void* to, const void* from, size_t bytes, void* stream) {
  return serve([&] { gpu::copy(to, from, bytes, static_cast<gpu::Stream>(stream)); });
}

HeadraceStatus synchronize(void* stream) {
  return serve([&] { gpu::synchronize(static_cast<gpu::Stream>(stream)); });
}

HeadraceStatus allocate_field(HeadraceRecord* record, int32_t output, int32_t dtype, int32_t rank,
                              const int64_t* extents, const char* layout, void** data) {
  return serve([&] {
    Sample& sample = record->sample;
    const auto count = std::ssize(sample.node().outputs);
    require(output >= 0 && output < count, "there is no output {}; the source has {}", output,
            count);
    const Shape shape(read_array(extents, rank, "extents"));
    *data =
        sample.allocate_output(output, shape, static_cast<DType>(dtype), read_text(layout)).data;
  });
}

HeadraceStatus name_record(HeadraceRecord* record, HeadraceText name) {
  return serve([&] { record->name = read_text(name); });
}

constexpr HeadraceHost kHost{
    .struct_size = sizeof(HeadraceHost),
    .fail = set_last_error,
    .last_error = last_error_message,
    .warn = pass_on_warning,
    .add_schema = add<HeadraceSchema>,
    .add_operator = add<HeadraceOperator>,
    .add_source = add<HeadraceSource>,
    .allocate_output = allocate_output,
    .set_output = set_output,
    .parallel_for = parallel_for,
    .fail_sample = fail_sample,
    .set_trace = set_trace,
    .retain = retain,
    .allocate = allocate,
    .use_gpu = use_gpu,
    .release = release,
    .copy = copy,
    .synchronize = synchronize,
    .allocate_field = allocate_field,
    .name_record = name_record,
    .ask_again = [](HeadraceRegistrar* registrar) { registrar->asks_again = true; },
    .parse_npy = parse_npy,
};

}  // namespace

const HeadraceHost& host() { return kHost; }

}  // namespace headrace::plugin

const HeadraceHost* headrace_plugin_host(int32_t abi) {
  return abi <= HEADRACE_PLUGIN_ABI ? &headrace::plugin::host() : nullptr;
}
