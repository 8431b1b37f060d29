// The calls that define a graph, and save it.
#include <string>
#include <utility>
#include <vector>

#include "capi/boundary.h"
#include "capi/held_pipeline.h"
#include "capi/placement.h"
#include "graph/serialization/dali_spec.h"
#include "graph/serialization/fields.h"
#include "graph/serialization/serialization.h"
#include "headrace/headrace.h"

using namespace headrace;
using namespace headrace::capi;

namespace {

std::string name_in(const char* text, std::string_view field) {
  if (*not_null(text, field) == '\0') fail(ErrorKind::kValue, "`{}` must not be empty", field);
  return text;
}

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

Backend backend_of(const daliBackend_t& backend) {
  switch (number_in(backend)) {
    case DALI_BACKEND_CPU: return Backend::kCpu;
    case DALI_BACKEND_GPU: return Backend::kGpu;
    case DALI_BACKEND_MIXED: return Backend::kMixed;
    default: fail(ErrorKind::kValue, "`backend` {} names no backend", number_in(backend));
  }
}

std::vector<EdgeRef> edges_of(const daliIODesc_t* edges, int count, std::string_view field) {
  std::vector<EdgeRef> found;
  for (const daliIODesc_t& edge : array_of(edges, count, field)) {
    found.push_back({name_in(edge.name, fmt::format("{}[{}].name", field, found.size())),
                     device_of(edge.device_type)});
  }
  return found;
}

template <class Stored, class Given>
std::vector<Stored> list_in(const daliArgDesc_t& argument) {
  std::vector<Stored> list;
  for (const Given& item :
       array_of(static_cast<const Given*>(argument.arr), argument.size, "arr")) {
    if constexpr (std::is_pointer_v<Given>) not_null(item, "arr[]");
    list.emplace_back(item);
  }
  return list;
}

ArgValue value_of(const daliArgDesc_t& argument) {
  const int type = number_in(argument.dtype);
  if (type >= DALI_INT8 && type <= DALI_INT64) return argument.ivalue;
  if (type >= DALI_UINT8 && type <= DALI_UINT64) {
    if (std::in_range<int64_t>(argument.uvalue)) return static_cast<int64_t>(argument.uvalue);
    fail(ErrorKind::kValue, "{} does not fit in int64", argument.uvalue);
  }
  switch (type) {
    case DALI_BOOL: return argument.ivalue != 0;
    case DALI_FLOAT: return argument.fvalue;
    case DALI_STRING: return std::string(not_null(argument.str, "str"));
    case DALI_INT_VEC: return list_in<int64_t, int>(argument);
    case DALI_INT64_VEC: return list_in<int64_t, int64_t>(argument);
    case DALI_FLOAT_VEC: return list_in<float, float>(argument);
    case DALI_BOOL_VEC: return list_in<bool, unsigned char>(argument);
    case DALI_STRING_VEC: return list_in<std::string, const char*>(argument);
    default:
      fail(ErrorKind::kValue,
           "`dtype` {} is no type of an argument; pass an enum as DALI_INT32, and a double as "
           "DALI_FLOAT",
           type);
  }
}

void read_arguments(const daliOperatorDesc_t& desc, OpSpec& spec) {
  const OpSchema& schema = schema_for(spec.schema);
  const auto check_is_new = [&](const std::string& name, bool is_new) {
    if (!is_new) fail(ErrorKind::kValue, "{}: argument `{}` is given twice", spec.schema, name);
  };
  for (const daliArgDesc_t& argument : array_of(desc.args, desc.num_args, "args")) {
    const std::string name = name_in(argument.name, "args[].name");
    ArgValue value;
    try {
      value = value_of(argument);
    } catch (const Error& error) {
      fail(error.kind(), "{}: argument `{}`: {}", spec.schema, name, error.what());
    }
    if (const auto on_load = wire::saved_form(schema, name).on_load) value = on_load(value);
    check_is_new(name, spec.arguments.emplace(name, std::move(value)).second);
  }
  for (const auto& input : array_of(desc.arg_inputs, desc.num_arg_inputs, "arg_inputs")) {
    const std::string name = name_in(input.arg_name, "arg_inputs[].arg_name");
    const EdgeRef edge{name_in(input.input_name, "arg_inputs[].input_name")};
    check_is_new(name, spec.argument_inputs.emplace(name, edge).second);
  }
}

OpSpec spec_of(const daliOperatorDesc_t& desc, const headraceOperatorOptions_t& options) {
  OpSpec spec{.schema = name_in(desc.schema_name, "schema_name"),
              .name = text_or_empty(desc.instance_name),
              .backend = backend_of(desc.backend),
              .inputs = edges_of(desc.inputs, desc.num_inputs, "inputs"),
              .outputs = edges_of(desc.outputs, desc.num_outputs, "outputs"),
              .seed_group = text_or_empty(options.seed_group),
              .display_name = text_or_empty(options.display_name)};
  spec.named_by_user = !spec.name.empty();
  if (options.file != nullptr) {
    spec.origin.push_back({options.file, options.line, text_or_empty(options.function)});
  }
  if (is_true(options.infer_backend)) {
    std::vector<Device> devices;
    devices.reserve(spec.inputs.size());
    for (const EdgeRef& input : spec.inputs) devices.push_back(input.device);
    spec.backend = infer_backend(devices);
  }
  read_arguments(desc, spec);
  translate_from_dali(spec);
  return spec;
}

OutputSpec declared(const daliPipelineIODesc_t& desc) {
  OutputSpec spec{{name_in(desc.name, "name"), device_of(desc.device)}};
  const int type = desc.dtype_present ? number_in(desc.dtype) : DALI_NO_TYPE;
  if (type != DALI_NO_TYPE) {
    spec.dtype = ArgTraits<DType>::from_value(convert_argument(int64_t{type}, {ArgKind::kDType}));
  }
  if (desc.ndim_present && desc.ndim != -1) spec.rank = desc.ndim;
  if (desc.layout != nullptr && *desc.layout != '\0') spec.layout = Layout(desc.layout);
  if (spec.rank && (*spec.rank < 0 || *spec.rank > kMaxRank)) {
    fail(ErrorKind::kValue, "`ndim` must be from 0 to {}, got {}", kMaxRank, *spec.rank);
  }
  if (spec.rank && spec.layout && spec.layout->size() != *spec.rank) {
    fail(ErrorKind::kValue, "layout \"{}\" does not fit {} axes", *spec.layout, *spec.rank);
  }
  return spec;
}

}  // namespace

daliResult_t daliPipelineAddOperator(daliPipeline_h pipeline, const daliOperatorDesc_t* desc) {
  const headraceOperatorOptions_t none{sizeof none};
  return headracePipelineAddOperator(pipeline, desc, &none, nullptr, nullptr);
}

daliResult_t headracePipelineAddOperator(daliPipeline_h pipeline, const daliOperatorDesc_t* desc,
                                         const headraceOperatorOptions_t* options,
                                         const daliIODesc_t** outputs, int* num_outputs) {
  return guarded([&] {
    object_of(pipeline).define([&](Definition& definition) {
      const OpSpec& added =
          definition.add(spec_of(*not_null(desc, "desc"), sized_struct(options, "options")));
      std::vector<daliIODesc_t>& named = pipeline->newest_outputs;
      named.clear();
      for (const EdgeRef& edge : added.outputs) {
        named.push_back({edge.name.c_str(), storage_of(edge.device)});
      }
      set_if_wanted<const daliIODesc_t*>(outputs, named.data());
      set_if_wanted<int>(num_outputs, std::ssize(named));
    });
  });
}

daliResult_t daliPipelineAddExternalInput(daliPipeline_h pipeline,
                                          const daliPipelineIODesc_t* desc) {
  return guarded([&] {
    object_of(pipeline).define([&](Definition& definition) {
      const OutputSpec input = declared(*not_null(desc, "desc"));
      OpSpec spec{.schema = "ExternalSource",
                  .name = input.edge.name,
                  .backend = infer_backend({&input.edge.device, 1}),
                  .outputs = {input.edge},
                  .named_by_user = true};
      if (input.dtype) spec.arguments["dtype"] = ArgTraits<DType>::to_value(*input.dtype);
      if (input.rank) spec.arguments["ndim"] = ArgTraits<int>::to_value(*input.rank);
      if (input.layout) spec.arguments["layout"] = ArgTraits<Layout>::to_value(*input.layout);
      definition.add(std::move(spec));
    });
  });
}

daliResult_t daliPipelineSetOutputs(daliPipeline_h pipeline, int count,
                                    const daliPipelineIODesc_t* outputs) {
  return guarded([&] {
    _DALIPipeline& held = object_of(pipeline);
    std::vector<OutputSpec> specs;
    for (const auto& output : array_of(outputs, count, "outputs"))
      specs.push_back(declared(output));
    if (specs.empty()) return;
    held.define([&](Definition& definition) { definition.set_outputs(std::move(specs)); });
  });
}

daliResult_t headracePipelineSkipBadSamples(daliPipeline_h pipeline, int max_skipped) {
  return guarded([&] {
    object_of(pipeline).define([&](Definition& definition) {
      if (max_skipped < 0) {
        fail(ErrorKind::kValue, "`max_skipped` must be 0 or more, got {}", max_skipped);
      }
      definition.params().skip_bad_samples = true;
      definition.params().max_skipped = max_skipped;
    });
  });
}

daliResult_t headracePipelineSerialize(daliPipeline_h pipeline, const char** bytes, size_t* size) {
  return guarded([&] {
    not_null(bytes, "bytes"), not_null(size, "size");
    const std::string& saved = object_of(pipeline).serialize();
    *bytes = saved.data();
    *size = saved.size();
  });
}

daliBool headraceIsSavedPipeline(const void* bytes, size_t size) {
  return bytes != nullptr && is_saved_pipeline({static_cast<const char*>(bytes), size});
}
