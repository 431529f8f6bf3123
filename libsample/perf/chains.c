#include "libsample/perf/chains.h"

enum {
	WAITING_SIZE_LIMIT = 32 * 1024 * 1024
};

struct held_sample {
	struct held_sample *older;
	struct event event;
	uint64_t cookie;
	size_t size;
	uint64_t addresses[]; /* the kernel chain, and then the payload */
};

void perf_chains_fini(struct perf_chains *chains)
{
	vector_fini(&chains->kernel);
	vector_fini(&chains->user);
}

static void split(struct perf_chains *chains, struct cursor entries, uint64_t context)
{
	const size_t most = cursor_left(&entries) / sizeof(uint64_t);

	chains->kernel.count = chains->user.count = 0;
	chains->deferred = false;
	vector_reserve(&chains->kernel, most + 1);
	vector_reserve(&chains->user, most + 1);
	while (cursor_left(&entries)) {
		const uint64_t entry = cursor_u64(&entries);

		if (entry == CONTEXT_USER_DEFERRED) {
			chains->deferred = true;
			chains->cookie = cursor_u64(&entries);
		} else if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			context = entry;
		} else if (context == (uint64_t)PERF_CONTEXT_USER) {
			chains->user.items[chains->user.count++] = entry;
		} else if (context == (uint64_t)PERF_CONTEXT_KERNEL) {
			chains->kernel.items[chains->kernel.count++] = entry;
		}
	}
}

static void append_branches(struct perf_chains *chains, struct cursor branches)
{
	for (bool first = true; cursor_left(&branches); first = false) {
		struct cursor branch = cursor_take(&branches, BRANCH_ENTRY_SIZE);
		const uint64_t from = cursor_u64(&branch);
		const uint64_t to = cursor_u64(&branch);

		if (first) {
			if (!chains->user.count)
				vector_push(&chains->user, to);
			chains->user.count = 1;
			chains->user_kind = CHAIN_OF_BRANCHES;
		}
		vector_push(&chains->user, from);
	}
}

/*
 * A chain starts where the interrupt came, and a precise event's pc is older. Nothing tells the
 * kernel's functions apart until they are named, so there the chain is kept, as perf script does.
 */
static void add_pc(struct perf_chains *chains, uint64_t pc, bool in_kernel, bool skids)
{
	if (in_kernel) {
		if (!chains->kernel.count)
			vector_push(&chains->kernel, pc);
		return;
	}
	chains->kernel.count = 0;
	if (chains->user.count)
		chains->interrupt_pc = chains->user.items[0];
	else
		vector_push(&chains->user, pc);
	if (skids || chains->user.items[0] != pc)
		chains->precise_pc = pc;
}

void perf_chains_read(struct perf_chains *chains, const struct perf_fields *fields,
		      const struct record_layout *layout, uint16_t misc)
{
	const bool in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	split(chains, fields->chain,
	      (uint64_t)(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER));
	chains->user_kind = layout->has_calls_in_chain ? CHAIN_OF_CALLS : CHAIN_OF_RETURNS;
	chains->precise_pc = 0;
	chains->interrupt_pc = 0;
	if (layout->sample_type & PERF_SAMPLE_IP)
		add_pc(chains, fields->pc, in_kernel, layout->skids || (misc & MISC_EXACT_PC));
	if (layout->branch_sample_type & BRANCH_CALL_STACK)
		append_branches(chains, fields->branches);
}

void perf_chains_read_deferred(struct perf_chains *chains, struct cursor entries)
{
	split(chains, entries, (uint64_t)PERF_CONTEXT_USER);
}

void perf_waiting_fini(struct perf_waiting *waiting)
{
	CLEANUP(vector_fini) event_list events = { 0 };

	perf_waiting_release_all(waiting, &events);
	perf_waiting_sweep(waiting);
	map_fini(&waiting->by_thread);
	vector_fini(&waiting->released);
}

bool perf_waiting_hold(struct perf_waiting *waiting, const struct event *event, uint64_t cookie)
{
	const struct sample *sample = &event->sample;
	const size_t kernel_count = sample->kernel_chain.count;
	const size_t size = sizeof(struct held_sample) + (kernel_count + 1) * sizeof(uint64_t) +
			    sample->payload_size;

	if (waiting->size + size > WAITING_SIZE_LIMIT)
		return false;

	struct held_sample *held = xmalloc(size);
	struct sample *copy = &held->event.sample;
	uint64_t *user_pc = held->addresses + kernel_count;

	*held = (struct held_sample){ map_get_pointer(&waiting->by_thread, event->task.tid), *event,
				      cookie, size };
	copy->kernel_chain.addresses = memcpy(held->addresses, sample->kernel_chain.addresses,
					      kernel_count * sizeof(uint64_t));
	*user_pc = sample->user_chain.count ? sample->user_chain.addresses[0] : 0;
	copy->user_chain = (struct chain){ user_pc, MIN(sample->user_chain.count, 1) };
	if (sample->payload)
		copy->payload = memcpy(user_pc + 1, sample->payload, sample->payload_size);
	map_set_pointer(&waiting->by_thread, event->task.tid, held);
	waiting->size += size;
	return true;
}

void perf_waiting_release(struct perf_waiting *waiting, uint32_t tid, uint64_t cookie,
			  struct chain user_chain, event_list *events)
{
	const size_t first = waiting->released.count;

	for (struct held_sample *held = map_get_pointer(&waiting->by_thread, tid); held;
	     held = held->older)
		vector_push(&waiting->released, held);
	if (waiting->released.count > first)
		map_set(&waiting->by_thread, tid, 0);
	for (size_t i = waiting->released.count; i > first; i--) {
		struct held_sample *held = waiting->released.items[i - 1];

		if (held->cookie == cookie && user_chain.count)
			held->event.sample.user_chain = user_chain;
		vector_push(events, held->event);
	}
}

void perf_waiting_release_all(struct perf_waiting *waiting, event_list *events)
{
	CLEANUP(vector_fini) VECTOR(uint32_t) threads = { 0 };
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&waiting->by_thread, &position));)
		vector_push(&threads, (uint32_t)entry->key);
	vector_for_each(tid, &threads)
		perf_waiting_release(waiting, *tid, 0, (struct chain){ 0 }, events);
}

void perf_waiting_sweep(struct perf_waiting *waiting)
{
	vector_for_each(held, &waiting->released) {
		waiting->size -= (*held)->size;
		free(*held);
	}
	waiting->released.count = 0;
}
