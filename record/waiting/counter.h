/* The counter of time spent off the CPU, which the samplers and the stages here share. */
#pragma once

#include "libsample/event.h"

static inline struct counter waiting_counter(struct catalog *catalog, enum call_graph call_graph)
{
	return (struct counter){
		.name = catalog_intern_text(catalog, "off-cpu"),
		.kind = COUNTER_OFF_CPU,
		.flags = COUNTER_IN_NANOSECONDS,
		/* When a wait ends its dump is long gone, so walk it at once. */
		.call_graph = call_graph == CALL_GRAPH_DWARF ? CALL_GRAPH_AUTO : call_graph,
	};
}
