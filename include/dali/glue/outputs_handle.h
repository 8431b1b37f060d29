// What a daliPipelineOutputs_h points to.
#pragma once

// The library's object begins with a pointer to itself. A client's dali::c_api::PipelineOutputs is
// only that pointer, so each can stand for the other.
struct _DALIPipelineOutputs {
  _DALIPipelineOutputs* self;
};
