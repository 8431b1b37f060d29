// DALI_REGISTER_OPERATOR, and the functions through which Headrace drives what it registers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dali/glue/declaration.h"
#include "dali/glue/operator_base.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

template <class Backend>
class InputOperator;

namespace glue {

class Adapter {
 public:
  template <class Op>
  static void declare(Declaration& declaration, HeadraceRegistrar* registrar, int32_t backend) {
    auto table = blank<HeadraceOperator>();
    table.schema = declaration.name;
    table.backend = backend;
    table.context = &declaration;
    table.create = [](void* context, const HeadraceSpec* spec, void** instance) {
      return create(context, *spec, instance,
                    [](const OpSpec& own) -> OperatorBase* { return new Op(own); });
    };
    table.destroy = [](void* self) { delete static_cast<Adapter*>(self); };
    table.run = run;
    table.save_state = save_state;
    table.restore_state = restore_state;
    table.describe_epoch = describe_epoch;
    add_feeding(static_cast<Op*>(nullptr), table);
    check(host_table->add_operator(registrar, &table));
  }

 private:
  template <class Backend>
  friend class ::dali::InputOperator;

  template <class Backend>
  static void add_feeding(InputOperator<Backend>*, HeadraceOperator& table) {
    InputOperator<Backend>::add_feeding(table);
  }
  static void add_feeding(void*, HeadraceOperator&) {}

  static OperatorBase& operator_of(void* instance) { return *static_cast<Adapter*>(instance)->op_; }

  using Make = OperatorBase* (*)(const OpSpec&);

  Adapter(const Declaration& declaration, const HeadraceSpec& spec, Make make)
      : spec_(declaration.make_spec(spec)), exchange_(spec_), op_(make(spec_)) {}

  __attribute__((cold)) static HeadraceStatus create(void* context, const HeadraceSpec& spec,
                                                     void** instance, Make make) {
    return serve([&] { *instance = new Adapter(*static_cast<Declaration*>(context), spec, make); });
  }

  static HeadraceStatus run(void* instance, HeadraceRun* iteration) {
    Adapter& self = *static_cast<Adapter*>(instance);
    Exchange& exchange = self.exchange_;
    const HeadraceStatus status = serve([&] {
      exchange.begin(iteration);
      self.outputs_.clear();
      if (self.op_->Setup(self.outputs_, exchange.workspace)) exchange.allocate(self.outputs_);
      self.op_->Run(exchange.workspace);
      exchange.hand_over();
    });
    exchange.end();
    return status;
  }

  __attribute__((cold)) static HeadraceStatus save_state(void* instance, HeadraceText* state) {
    Adapter& self = *static_cast<Adapter*>(instance);
    return serve([&] {
      OpCheckpoint checkpoint(self.exchange_.workspace.GetOperatorInstanceName());
      const bool on_gpu = self.spec_.OutputDevice(0) == StorageDevice::GPU;
      self.op_->SaveState(checkpoint, on_gpu ? AccessOrder(cudaStream_t{}) : AccessOrder::host());
      self.state_ = self.op_->SerializeCheckpoint(checkpoint);
      *state = lend(self.state_);
    });
  }

  __attribute__((cold)) static HeadraceStatus restore_state(void* instance, HeadraceText state) {
    Adapter& self = *static_cast<Adapter*>(instance);
    return serve([&] {
      OpCheckpoint checkpoint(self.exchange_.workspace.GetOperatorInstanceName());
      self.op_->DeserializeCheckpoint(checkpoint, std::string(read(state)));
      self.op_->RestoreState(checkpoint);
    });
  }

  static HeadraceStatus describe_epoch(void* instance, const HeadraceEpoch** epoch) {
    Adapter& self = *static_cast<Adapter*>(instance);
    return serve([&] {
      const ReaderMeta meta = self.op_->GetReaderMeta();
      self.epoch_ = {sizeof(HeadraceEpoch), meta.epoch_size, meta.epoch_size_padded,
                     meta.number_of_shards, meta.shard_id,   meta.pad_last_batch,
                     meta.stick_to_shard};
      *epoch = meta ? &self.epoch_ : nullptr;
    });
  }

  const OpSpec spec_;
  Exchange exchange_;
  std::unique_ptr<OperatorBase> op_;
  std::vector<OutputDesc> outputs_;
  std::string state_;
  HeadraceEpoch epoch_{};
};

// From the macro's last argument, however it is qualified. -1 if it names no backend.
constexpr int32_t backend_named(std::string_view name) {
  name.remove_prefix(name.find_last_of(": ") + 1);
  if (name == "CPU") return HEADRACE_BACKEND_CPU;
  if (name == "GPU") return HEADRACE_BACKEND_GPU;
  return name == "Mixed" ? HEADRACE_BACKEND_MIXED : -1;
}

}  // namespace glue
}  // namespace HEADRACE_HEADERS
}  // namespace dali

#define DALI_REGISTER_OPERATOR(Name, Class, device)                                  \
  static_assert(::dali::glue::backend_named(#device) >= 0, "use CPU, GPU or Mixed"); \
  static HEADRACE_DECLARATION HEADRACE_JOIN(headrace_operator_, __COUNTER__)(        \
      ::dali::glue::declarations, #Name,                                             \
      [](::dali::glue::Declaration& self, HeadraceRegistrar* registrar) {            \
        ::dali::glue::Adapter::declare<Class>(self, registrar,                       \
                                              ::dali::glue::backend_named(#device)); \
      })
