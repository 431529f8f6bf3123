/*
 * A sample's call chain, split into its kernel and user parts; and samples that wait for the user
 * part, which a recent kernel may defer until the task returns to user space.
 */
#pragma once

#include "base/map.h"
#include "libsample/perf/fields.h"

/* All zero is empty. */
struct perf_chains {
	VECTOR(uint64_t) kernel;
	VECTOR(uint64_t) user;
	enum chain_kind user_kind;
	uint64_t precise_pc; /* as in struct sample */
	uint64_t interrupt_pc;
	bool deferred;
	uint64_t cookie; /* names the deferred part */
};

void perf_chains_fini(struct perf_chains *chains);

/* Replaces the chains with the sample's. `misc` is that of its header. */
void perf_chains_read(struct perf_chains *chains, const struct perf_fields *fields,
		      const struct record_layout *layout, uint16_t misc);

/* Replaces them with the entries of a deferred record. */
void perf_chains_read_deferred(struct perf_chains *chains, struct cursor entries);

struct held_sample;

/* All zero is empty. */
struct perf_waiting {
	struct map by_thread; /* the newest struct held_sample, linked to the older ones */
	VECTOR(struct held_sample *) released;
	size_t size;
};

typedef VECTOR(struct event) event_list;

void perf_waiting_fini(struct perf_waiting *waiting);

/* Keeps a copy of the sample. False if too many wait already. */
bool perf_waiting_hold(struct perf_waiting *waiting, const struct event *event, uint64_t cookie);

/*
 * Appends the samples of a thread to `events`. Those with this cookie get `user_chain`; the others
 * have missed theirs. They last until perf_waiting_sweep().
 */
void perf_waiting_release(struct perf_waiting *waiting, uint32_t tid, uint64_t cookie,
			  struct chain user_chain, event_list *events);
void perf_waiting_release_all(struct perf_waiting *waiting, event_list *events);
void perf_waiting_sweep(struct perf_waiting *waiting);
