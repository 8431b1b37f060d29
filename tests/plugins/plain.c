/* A plugin in C, whose operator passes its input on. Macros name it, and break it in many ways. */
#include "headrace/plugin_abi.h"

#ifdef NEWER
#undef HEADRACE_PLUGIN_ABI
#define HEADRACE_PLUGIN_ABI 1000
#endif

#ifdef IMPORTS
int IMPORTS(void);
int use_the_import(void) { return IMPORTS(); }
#endif

#ifdef EXPORTS
int EXPORTS(void) { return 1; }
#endif

static const HeadraceHost* headrace;

static HeadraceStatus run(void* instance, HeadraceRun* iteration) {
  (void)instance;
  return headrace->set_output(iteration, 0, iteration->inputs[0]);
}

HEADRACE_PLUGIN(host, registrar) {
  HeadraceSchema schema = {.struct_size = sizeof schema,
                           .name = NAME,
                           .min_inputs = 1,
                           .max_inputs = 1,
                           .num_outputs = 1};
  HeadraceOperator op = {.struct_size = sizeof op, .schema = NAME, .run = run};
  headrace = host;
  host->add_schema(registrar, &schema);
  host->add_operator(registrar, &op);
#ifdef ALSO_SCHEMA
  schema.name = ALSO_SCHEMA;
  host->add_schema(registrar, &schema);
#endif
#ifdef ALIAS_OF
  schema.name = ALIAS;
  schema.alias_of = ALIAS_OF;
  host->add_schema(registrar, &schema);
#endif
#ifdef ALSO_OPERATOR
  op.schema = ALSO_OPERATOR;
  host->add_operator(registrar, &op);
#endif
  return HEADRACE_OK;
}
