/* All that crosses between Headrace and a plugin. C99. The headers in dali/ wrap it for C++.
 *
 * A plugin exports one function, HEADRACE_PLUGIN_ENTRY, and links to nothing of Headrace's.
 * Headrace finds that function in any file of the process, however it got there.
 *
 * What keeps a built plugin working:
 * - No field, number or meaning here ever changes. Structs only grow, at the end.
 * - Whoever fills a struct sets `struct_size` to its sizeof, and unused fields to zero. A field
 *   that the other side does not know of counts as zero, so lists of structs hold pointers.
 * - The entry point's name holds HEADRACE_PLUGIN_ABI, which rises whenever a struct grows. Headrace
 *   reads it from the file, and refuses a newer plugin before running any of it.
 *
 * A pointer is valid until the call that passed it returns, unless its comment says otherwise.
 */
#ifndef HEADRACE_PLUGIN_ABI_H_
#define HEADRACE_PLUGIN_ABI_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEADRACE_PLUGIN_ABI 2

/* A function that fails returns what HeadraceHost.fail returned. */
typedef int32_t HeadraceStatus;
enum {
  HEADRACE_OK = 0,
  HEADRACE_FAILED = 1,
  HEADRACE_BAD_VALUE = 2,
  HEADRACE_OUT_OF_RANGE = 3,
  HEADRACE_OUT_OF_MEMORY = 4,
  HEADRACE_NOT_FOUND = 5, /* no such file; since version 2, as is the next */
  HEADRACE_IO_ERROR = 6
};

/* Where an operator runs. A mixed one reads host memory and writes GPU memory. */
enum { HEADRACE_BACKEND_CPU = 0, HEADRACE_BACKEND_GPU = 1, HEADRACE_BACKEND_MIXED = 2 };

enum { HEADRACE_MEMORY_HOST = 0, HEADRACE_MEMORY_GPU = 1, HEADRACE_MEMORY_PINNED = 2 };

/* Bytes, with no terminator. The one struct that never grows. */
typedef struct HeadraceText {
  const char* data;
  size_t size;
} HeadraceText;

/* ---- Arguments and schemas ---- */

enum {
  HEADRACE_KIND_INT = 0,          /* values are int64_t */
  HEADRACE_KIND_BOOL = 1,         /* int64_t */
  HEADRACE_KIND_FLOAT = 2,        /* double */
  HEADRACE_KIND_STRING = 3,       /* HeadraceText */
  HEADRACE_KIND_LAYOUT = 4,       /* HeadraceText */
  HEADRACE_KIND_DTYPE = 5,        /* int64_t: a daliDataType_t */
  HEADRACE_KIND_IMAGE_TYPE = 6,   /* int64_t: a DALIImageType */
  HEADRACE_KIND_INTERPOLATION = 7 /* int64_t: a DALIInterpType */
};

enum {
  HEADRACE_ARGUMENT_LIST = 1,
  HEADRACE_ARGUMENT_REQUIRED = 2,
  HEADRACE_ARGUMENT_PER_SAMPLE = 4, /* the user may give a data node */
  HEADRACE_ARGUMENT_HAS_VALUE = 8,  /* in a schema the default; in a spec the constant in force */
  HEADRACE_ARGUMENT_GIVEN = 16,     /* in a spec: the value is not just the default */
  HEADRACE_ARGUMENT_NODE = 32       /* in a spec: the values are in HeadraceRun.inputs[input] */
};

/* Declares an argument in a schema, and gives its value in a spec. */
typedef struct HeadraceArgument {
  size_t struct_size;
  const char* name;
  int32_t kind;
  uint32_t flags;
  const void* values;
  size_t num_values;
  const char* doc;
  const char* renamed_to; /* makes this an old name of that argument */
  const char* warning;    /* for users who give it */
  int64_t input;
} HeadraceArgument;

/* One use of an operator. Besides the schema's arguments it has max_batch_size, num_threads,
 * device_id (-99999 without a GPU), seed, device and preserve. When outputs are being counted there
 * is no pipeline yet, so the first four of those and `num_outputs` are missing. */
typedef struct HeadraceSpec {
  size_t struct_size;
  const char* schema;
  const char* name; /* unique in its pipeline */
  const HeadraceArgument* const* arguments;
  int32_t num_arguments;
  int32_t backend;
  const int32_t* input_memory; /* for each input: HEADRACE_MEMORY_HOST or _GPU */
  int32_t num_inputs;
  int32_t num_outputs;
} HeadraceSpec;

enum {
  HEADRACE_INPUT_AS_BACKEND = 0, /* on the GPU for a GPU operator, else on the host */
  HEADRACE_INPUT_ON_HOST = 1,
  HEADRACE_INPUT_ANYWHERE = 2
};

typedef struct HeadraceInput {
  size_t struct_size;
  const char* name;
  const char* doc;
  const char* const* layouts; /* those allowed; none allows any */
  int32_t num_layouts;
  int32_t place;
} HeadraceInput;

enum {
  HEADRACE_SCHEMA_NO_PRUNE = 1, /* runs even if no output needs it */
  HEADRACE_SCHEMA_INTERNAL = 2, /* not offered in Python */
  HEADRACE_SCHEMA_ABSTRACT = 4  /* need not have an operator, as it is there to be a parent */
};

typedef struct HeadraceSchema {
  size_t struct_size;
  const char* name; /* "__" separates Python modules */
  const char* doc;
  const char* warning; /* for all who use it */
  uint32_t flags;
  int32_t min_inputs;
  int32_t max_inputs;
  int32_t num_outputs;
  const HeadraceInput* const* inputs; /* describes the first few, or none */
  const HeadraceArgument* const* arguments;
  const char* const* parents; /* schemas whose arguments this one has too */
  int32_t num_inputs;
  int32_t num_arguments;
  int32_t num_parents;
  /* If set, replaces `num_outputs`. Called on any thread, for the rest of the process. */
  HeadraceStatus (*count_outputs)(void* context, const HeadraceSpec* spec, int32_t* count);
  void* context;

  /* Since version 2. Makes this another name of that operator; only `doc`, `warning` and `flags`
   * count beside it. */
  const char* alias_of;
} HeadraceSchema;

/* ---- Operators ---- */

/* Samples of one element type, rank and layout. Each is packed, in row-major order. */
typedef struct HeadraceBatch {
  size_t struct_size;
  int32_t dtype; /* a daliDataType_t, from DALI_UINT8 to DALI_BOOL */
  int32_t rank;
  int32_t num_samples;
  int32_t memory;              /* HEADRACE_MEMORY_HOST or _GPU */
  const char* layout;          /* a letter for each axis; may be empty or null */
  const int64_t* extents;      /* `rank` for each sample */
  void* const* data;           /* one for each sample; inputs must not be written to */
  const HeadraceText* sources; /* one for each sample, such as its file's name; may be null */
} HeadraceBatch;

/* One iteration of one operator. */
typedef struct HeadraceRun {
  size_t struct_size;
  int32_t batch_size; /* of every input and output; never zero */
  int32_t num_inputs; /* the operator's inputs, and then its arguments that are data nodes */
  const HeadraceBatch* const* inputs;
  void* stream; /* a cudaStream_t for all GPU work, which may outlast the call; null on the CPU */
  int64_t turn; /* since version 2: for an operator that is fed, as in `plan_turn`; else 0 */
} HeadraceRun;

/* What framework iterators ask of a reader. */
typedef struct HeadraceEpoch {
  size_t struct_size;
  int64_t size; /* of all shards together */
  int64_t padded_size;
  int32_t num_shards;
  int32_t shard_id;
  int32_t pad_last_batch;
  int32_t stick_to_shard;
} HeadraceEpoch;

/* What an operator wants to be fed. Clients may ask for it; the operator checks what it gets. */
typedef struct HeadraceFeeding {
  size_t struct_size;
  const char* layout; /* may be empty or null */
  int32_t dtype;      /* negative for any, as is the next */
  int32_t rank;
  int32_t no_copy;  /* share the user's memory, unless a feed says otherwise */
  int32_t blocking; /* clients wait for data instead of failing, and `run` may do so too */
} HeadraceFeeding;

/* Keeps something as it is, until it is given to `release`. */
typedef struct HeadraceHold HeadraceHold;

/* One backend of an operator. Calls on one instance never overlap, but come from any thread. */
typedef struct HeadraceOperator {
  size_t struct_size;
  const char* schema;
  int32_t backend;
  void* context; /* must last for the rest of the process */

  /* Both may be null; the instance is then `context`. */
  HeadraceStatus (*create)(void* context, const HeadraceSpec* spec, void** instance);
  void (*destroy)(void* instance);

  /* Must call set_output for every output. Iterations come in order. */
  HeadraceStatus (*run)(void* instance, HeadraceRun* run);

  /* Without these a pipeline cannot be checkpointed. The saved bytes stay the instance's, and must
   * last until the next call on it. */
  HeadraceStatus (*save_state)(void* instance, HeadraceText* state);
  HeadraceStatus (*restore_state)(void* instance, HeadraceText state);

  /* May be null. For operators that read a data set in their own way: null if this one does not,
   * or else memory that lasts until the next call on the instance. Called once, after `create`. */
  HeadraceStatus (*describe_epoch)(void* instance, const HeadraceEpoch** epoch);

  /* ---- Since version 2 ----
   * An operator that users feed by name has all four of these, and keeps its own queue. Its outputs
   * may have fewer samples than the run. The last three may overlap with `run`, and must not block.
   */

  /* Called once, after `create`. The memory lasts until the next call on the instance. */
  HeadraceStatus (*describe_feeding)(void* instance, const HeadraceFeeding** feeding);

  /* The data is complete, in GPU memory only for a GPU operator, and lasts until `hold` is
   * released, which the operator must do even if it fails. `data_id.data` may be null. */
  HeadraceStatus (*feed)(void* instance, const HeadraceBatch* batch, HeadraceHold* hold,
                         HeadraceText data_id);

  /* Gives the size of an iteration that is to start, or 0 to be asked again after a feed or a run.
   * Turns count from 1. If the iteration fails elsewhere, `run` may never see its turn. */
  HeadraceStatus (*plan_turn)(void* instance, int64_t turn, int32_t* batch_size);

  /* Nothing more will be fed: ends any wait in `run`, and all later ones. */
  void (*stop_waiting)(void* instance);
} HeadraceOperator;

/* ---- Data sources ---- */

typedef struct HeadraceRecord HeadraceRecord;

/* Loads records by number. Headrace adds the arguments of a reader to its schema, and does the
 * sharding, shuffling and resuming. */
typedef struct HeadraceSource {
  size_t struct_size;
  const char* schema;
  void* context;
  HeadraceStatus (*create)(void* context, const HeadraceSpec* spec, void** instance);
  void (*destroy)(void* instance);

  /* Called once. A checkpoint is refused if either number differs from when it was made. */
  HeadraceStatus (*describe)(void* instance, int64_t* num_records, uint64_t* fingerprint);

  /* Must call allocate_field for every output. May block, and runs on many threads at once. */
  HeadraceStatus (*load)(void* instance, int64_t index, HeadraceRecord* record);
} HeadraceSource;

/* ---- What Headrace offers ---- */

typedef struct HeadraceRegistrar HeadraceRegistrar;

/* What precedes the data in a .npy file. */
typedef struct HeadraceNpyHeader {
  size_t struct_size;
  size_t size; /* in bytes */
  int64_t extents[8];
  int32_t rank;
  int32_t dtype;
  int32_t is_fortran; /* the first axis varies fastest */
  int32_t is_swapped; /* the byte order is not this machine's */
} HeadraceNpyHeader;

/* Lasts for the rest of the process. Safe on any thread, unless a comment says otherwise. */
typedef struct HeadraceHost {
  size_t struct_size;

  /* Keeps a copy of the message as this thread's last error, and returns `status`. */
  HeadraceStatus (*fail)(HeadraceStatus status, const char* message);
  const char* (*last_error)(void);
  void (*warn)(const char* message);

  /* For the entry point, in any order. Nothing takes effect unless all of it does. */
  HeadraceStatus (*add_schema)(HeadraceRegistrar* registrar, const HeadraceSchema* schema);
  HeadraceStatus (*add_operator)(HeadraceRegistrar* registrar, const HeadraceOperator* op);
  HeadraceStatus (*add_source)(HeadraceRegistrar* registrar, const HeadraceSource* source);

  /* Uninitialised memory on the output's device, aligned to 64 bytes, for the rest of the run. */
  HeadraceStatus (*allocate_output)(HeadraceRun* run, int32_t output, size_t bytes, void** data);

  /* Samples in an input's memory or in that of allocate_output are shared, and may be filled later
   * in the run. Others are copied: on the GPU by the stream, so those must last until the next call
   * on the instance. A sample without a source gets that of the first input. On the run's thread.
   */
  HeadraceStatus (*set_output)(HeadraceRun* run, int32_t output, const HeadraceBatch* batch);

  /* Calls `task` for each index below `count`, lowest first, on the pipeline's threads, and returns
   * once all have ended, with the failure of any. Tasks that overlap differ in `thread`, which is
   * below num_threads. On the run's thread, or in a task. */
  HeadraceStatus (*parallel_for)(HeadraceRun* run, int32_t count,
                                 HeadraceStatus (*task)(void* context, int32_t index,
                                                        int32_t thread),
                                 void* context);

  /* Blames this thread's last error on one sample, which set_output then passes over. */
  HeadraceStatus (*fail_sample)(HeadraceRun* run, int32_t sample);

  HeadraceStatus (*set_trace)(HeadraceRun* run, HeadraceText key, HeadraceText value);

  /* Makes the memory of an input, or of allocate_output, outlast the run. The hold is null if
   * `data` is in neither. */
  HeadraceStatus (*retain)(HeadraceRun* run, const void* data, HeadraceHold** hold);

  /* Memory of the plugin's own, aligned to 64 bytes. If it is released during a run, it is not
   * reused before that run's stream is done with it. */
  HeadraceStatus (*allocate)(int32_t memory, size_t bytes, void** data, HeadraceHold** hold);

  /* Makes a GPU current on this thread. Release the hold on the same thread. */
  HeadraceStatus (*use_gpu)(int32_t device_id, HeadraceHold** hold);

  void (*release)(HeadraceHold* hold);

  /* Queues a copy to, from or within GPU memory, and waits for a stream. With these a plugin can
   * move data without linking to CUDA. */
  HeadraceStatus (*copy)(void* to, const void* from, size_t bytes, void* stream);
  HeadraceStatus (*synchronize)(void* stream);

  /* For `load`, on its thread: gives an output uninitialised host memory, and names the record in
   * errors and in `source_info`. */
  HeadraceStatus (*allocate_field)(HeadraceRecord* record, int32_t output, int32_t dtype,
                                   int32_t rank, const int64_t* extents, const char* layout,
                                   void** data);
  HeadraceStatus (*name_record)(HeadraceRecord* record, HeadraceText name);

  /* ---- Since version 2 ---- */

  /* For an entry point whose static initialisers may not all have run: has it called once more,
   * when an operator is missing. It must then declare only what is new. */
  void (*ask_again)(HeadraceRegistrar* registrar);

  /* `start` is a file's beginning: at least 12 bytes, or all. Sets `size`, and the rest too if
   * `start` is that long. Fails if the data does not fit the file. The caller sets `struct_size`.
   */
  HeadraceStatus (*parse_npy)(HeadraceText start, size_t file_size, HeadraceNpyHeader* header);
} HeadraceHost;

/* In libheadrace.so: the table, for a program that is no plugin. Null if `abi` is too new. */
const HeadraceHost* headrace_plugin_host(int32_t abi);

#define HEADRACE_PLUGIN_JOIN_(left, right) left##right
#define HEADRACE_PLUGIN_JOIN(left, right) HEADRACE_PLUGIN_JOIN_(left, right)
#define HEADRACE_PLUGIN_ENTRY HEADRACE_PLUGIN_JOIN(headrace_plugin_v, HEADRACE_PLUGIN_ABI)

/* The entry point, called once. Its section shows that a file is a plugin even where the linker has
 * hidden the symbol. */
#define HEADRACE_PLUGIN(host, registrar)                                                  \
  __attribute__((visibility("default"), used, section("headrace_plugin"))) HeadraceStatus \
  HEADRACE_PLUGIN_ENTRY(const HeadraceHost* host, HeadraceRegistrar* registrar)

#ifdef __cplusplus
}
#endif

#endif /* HEADRACE_PLUGIN_ABI_H_ */
