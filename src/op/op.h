// All that an operator's file includes. An operator is a struct with `describe`, perhaps `init`,
// and one of the following, which decides how it runs:
//
//   Params plan(Sample&) const           declares the output; a kernel pair fills it (job.h).
//                                        Params of a decode, resampling or copy are fused, and a
//                                        copy says so if it `pads()`, `converts()` or
//                                        `drops_axes()`.
//   Slices<Params> plan(Sample&) const   the same, with a job for each frame or plane (frames.h)
//   void run(Sample&) const              does its own work on the host, or only shares its input
//   void run(Batch&)                     needs the whole batch; pure if const
//   void load(int64_t, Sample&) const    a reader, with the other methods of reader.h
#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/portable.h"
#include "op/adapters.h"
#include "op/schema_builder.h"

namespace headrace {

struct Registered {};

// `wrap(op, node)` turns the filled struct into an Operator. `backends` hold unless `describe` says
// otherwise.
template <class Op, class Wrap>
Registered register_wrapped(const char* name, std::initializer_list<Backend> backends, Wrap wrap) {
  SchemaBase::Draft draft;
  draft.schema.name = name;
  draft.schema.backends = backends;
  Schema<Op> schema(draft);
  Op::describe(schema);
  draft.schema.make = [bind = std::move(schema).binder(), wrap](const Node& node) {
    Op op{};
    bind(op, node);
    return std::unique_ptr<Operator>(wrap(std::move(op), node));
  };
  std::move(draft).publish();
  return {};
}

template <class Op, class Params>
Registered register_op(const char* name, CpuKernel<Params> cpu, GpuKernel<Params> gpu) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu},
                              [=](Op op, const Node& node) -> std::unique_ptr<Operator> {
                                if (node.backend() == Backend::kCpu) {
                                  return std::make_unique<OnCpu<Op, Params>>(std::move(op), cpu);
                                }
                                return std::make_unique<OnGpu<Op, Params>>(std::move(op), gpu);
                              });
}

// For an operator with both kinds of `run`: samples on the CPU, and batches on the GPU.
template <class Op>
Registered register_by_device(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, [](Op op, const Node& node) {
    return node.backend() == Backend::kCpu ? wrap_in<AsSampleOperator>(std::move(op), node)
                                           : wrap_in<AsBatchOperator>(std::move(op), node);
  });
}

template <class Op>
Registered register_op(const char* name) {
  if constexpr (requires(const Op op, Sample sample) { op.plan(sample); }) {
    constexpr Backend kAccelerated =
        AsFusable<Op>::kKind == StepTraits::kDecode ? Backend::kMixed : Backend::kGpu;
    return register_wrapped<Op>(name, {Backend::kCpu, kAccelerated}, wrap_in<AsFusable, Op>);
  } else if constexpr (requires(const Op op, Sample sample) { op.run(sample); }) {
    return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsSampleOperator, Op>);
  } else if constexpr (requires(Op op, Batch batch) { op.run(batch); }) {
    return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsBatchOperator, Op>);
  } else {
    return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsReader, Op>);
  }
}

}  // namespace headrace
