// All that an operator's file includes. An operator is a struct with `describe` and the methods of
// one kind (kinds.h), and a line that registers it.
#pragma once

#include <memory>
#include <span>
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
Registered register_wrapped(const char* name, std::initializer_list<Backend> backends, Wrap wrap,
                            void (*describe)(Schema<Op>&) = Op::describe) {
  SchemaBase::Draft draft;
  draft.schema.name = name;
  draft.schema.backends = backends;
  Schema<Op> schema(draft);
  describe(schema);
  draft.schema.make = [bind = std::move(schema).binder(), wrap](const Node& node) {
    Op op{};
    bind(op, node);
    return std::unique_ptr<Operator>(wrap(std::move(op), node));
  };
  std::move(draft).publish();
  return {};
}

// For new arithmetic. `Params plan(Sample&) const` declares the output, and the pair of kernels
// fills it (job.h). With `Slices<Params>`, there is a job for each frame or plane (frames.h).
template <class Op, class Params>
requires Plans<Op, Params> || Plans<Op, Slices<Params>> Registered
register_op(const char* name, CpuKernel<Params> cpu, GpuKernel<Params> gpu) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, [=](Op op, const Node& node) {
    return wrap_with_kernels<OnGpu>(std::move(op), node, cpu, gpu);
  });
}

// For an operator with both kinds of `run`: samples on the CPU, and batches on the GPU.
template <class Op>
requires SampleOp<Op> && BatchOp<Op> Registered register_by_device(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu, Backend::kGpu}, [](Op op, const Node& node) {
    return node.backend() == Backend::kCpu ? wrap_in<AsSampleOperator>(std::move(op), node)
                                           : wrap_in<AsBatchOperator>(std::move(op), node);
  });
}

// A struct of no kind fits none of the next four, and one of several kinds fits too many.

template <FusableOp Op>
Registered register_op(const char* name) {
  constexpr Backend kAccelerated = DecodeOp<Op> ? Backend::kMixed : Backend::kGpu;
  return register_wrapped<Op>(name, {Backend::kCpu, kAccelerated}, wrap_in<AsFusable, Op>);
}

template <SampleOp Op>
Registered register_op(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsSampleOperator, Op>);
}

template <BatchOp Op>
Registered register_op(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsBatchOperator, Op>);
}

template <ReaderOp Op>
Registered register_op(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsReader, Op>);
}

// For a reader that holds annotations, which a checkpoint must match too.
template <AnnotatedReaderOp Op>
Registered register_annotated_reader(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu}, wrap_in<AsAnnotatedReader, Op>);
}

// For a reader that may know the names of its classes. `Adapter` says what else it knows.
template <template <class> class Adapter, NamesClasses Op>
Registered register_reader_with_classes(const char* name) {
  return register_wrapped<Op>(name, {Backend::kCpu}, [](Op op, const Node& /*node*/) {
    return std::make_unique<WithClasses<Adapter, Op>>(std::move(op));
  });
}

}  // namespace headrace
