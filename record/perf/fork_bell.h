/* Descriptors that become readable whenever a task starts or ends, on any CPU. */
#pragma once

#include "record/perf/ring_set.h"

/* All zero is a bell that is not open. */
struct fork_bell {
	VECTOR(struct ring) rings;
	bool was_tried;
};

/* Does nothing the second time. It stays silent for the CPUs where the kernel refuses it. */
void fork_bell_open(struct fork_bell *bell, const struct ring_set *cpus);
void fork_bell_fini(struct fork_bell *bell);

/* Throws its records away, so that it can ring again. */
void fork_bell_silence(struct fork_bell *bell);
