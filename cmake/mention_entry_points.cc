// Weak references to the entry point of each version of the plugin ABI. Nothing calls them.
#include "headrace/plugin_abi.h"

static_assert(HEADRACE_PLUGIN_ABI == 2, "mention the new entry point too");

extern "C" {
[[gnu::weak]] void headrace_plugin_v1();
[[gnu::weak]] void headrace_plugin_v2();
}

[[gnu::used]] static void (*const kEntryPoints[])() = {headrace_plugin_v1, headrace_plugin_v2};
