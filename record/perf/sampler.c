#include "record/perf/sampler.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "libsample/facts.h"
#include "record/machine.h"
#include "record/perf/backlog.h"
#include "record/perf/plan.h"
#include "record/perf/poller.h"
#include "record/perf/sizing.h"
#include "record/procfs.h"

enum {
	SAMPLE_ID_OFFSET = 32 /* after the header, the pc, the task and the time */
};

enum phase {
	PHASE_RECORDING,
	PHASE_STOPPED, /* the events are off, and the rings need one more round */
	PHASE_DRAINED,
};

struct perf_sampler {
	struct sampler base;
	enum phase phase;
	bool emptied; /* the rings have been, and the backlog holds the rest of this round */
	struct ring_set rings;
	struct event_set events;
	struct backlog backlog;
	struct poller poller;

	struct event_queue queue;
	id_list unlisted; /* running processes whose names and mappings are yet to be given */
	uint64_t time;

	struct backlog_record record; /* that is being decoded */
	struct user_state user;
	uint64_t lost; /* as the rings have told so far */

	/* After side records were lost, each process is listed again when it is next sampled. */
	uint64_t side_losses;
	struct map listed_after; /* pid -> side_losses then */

	struct map chosen_events; /* tid -> a map from CPU and counter to the id that samples it */
};

static void forget_chosen_events(struct perf_sampler *sampler, uint32_t tid)
{
	struct map *chosen = map_get_pointer(&sampler->chosen_events, tid);

	if (!chosen)
		return;
	map_fini(chosen);
	free(chosen);
	map_set(&sampler->chosen_events, tid, 0);
}

/* Of two events that watch the same thing, the first to be heard from is believed. */
static bool is_repeated(struct perf_sampler *sampler, const struct event *event)
{
	struct map *chosen = map_get_pointer(&sampler->chosen_events, event->task.tid);
	const uint64_t key = (uint64_t)event->sample.counter << 32 | event->cpu;
	uint64_t id;

	memcpy(&id, sampler->record.bytes + SAMPLE_ID_OFFSET, sizeof id);
	if (!chosen) {
		chosen = xcalloc(1, sizeof *chosen);
		map_set_pointer(&sampler->chosen_events, event->task.tid, chosen);
	}
	if (!map_get(chosen, key))
		map_set(chosen, key, id);
	return map_get(chosen, key) != id;
}

static bool admit_sample(struct perf_sampler *sampler, struct event *event)
{
	const uint32_t pid = event->task.pid;

	if (event->sample.user && sampler->record.dump_room) {
		sampler->user = *event->sample.user;
		sampler->user.dump_asked = sampler->record.dump_room;
		event->sample.user = &sampler->user;
		stack_starts_note_sample(&sampler->backlog.starts, pid);
	}
	if (UNLIKELY(sampler->side_losses) && pid &&
	    map_get(&sampler->listed_after, pid) != sampler->side_losses) {
		map_set(&sampler->listed_after, pid, sampler->side_losses);
		vector_push(&sampler->unlisted, pid);
		stack_starts_forget(&sampler->backlog.starts, pid);
	}
	return !sampler->events.may_overlap || !is_repeated(sampler, event);
}

static bool admit_loss(struct perf_sampler *sampler, const struct event *event)
{
	const size_t index = sampler->record.ring;
	const size_t cpu_count = sampler->rings.cpu_count;

	if (event->loss.cause != LOSS_RING_FULL)
		return true;
	if (index >= sampler->rings.rings.count - cpu_count && !sampler->side_losses++)
		event_queue_add_note(&sampler->queue,
				     "records of new code and processes may have been lost, so "
				     "some of that code may have no name; a lower -F helps");
	if (index >= cpu_count)
		return false;
	sampler->lost += event->loss.count;
	return true;
}

static bool admit(struct perf_sampler *sampler, struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		return admit_sample(sampler, event);
	if (event->kind == EVENT_LOSS)
		return admit_loss(sampler, event);
	if (event->kind == EVENT_EXEC || event->kind == EVENT_RENAME || event->kind == EVENT_EXIT)
		stack_starts_forget(&sampler->backlog.starts, event->task.tid);
	if (event->kind == EVENT_EXIT) {
		forget_chosen_events(sampler, event->task.tid);
		map_set(&sampler->listed_after, event->task.tid, 0);
	}
	return true;
}

/*
 * A ring tells of a loss only with its next record, which may never come. The events' own totals
 * serve then, and only then: some kernels add ticks that a stalled virtual CPU never took.
 */
static void queue_untold_loss(struct perf_sampler *sampler)
{
	bool ended_full = false;

	vector_for_each(ring, &sampler->rings.rings)
		ended_full = ended_full || ring_ended_full(ring);

	const uint64_t lost = ended_full ? event_set_count_lost(&sampler->events) : 0;

	if (lost > sampler->lost)
		event_queue_add(&sampler->queue, EVENT_LOSS, (struct task){ 0 })->loss =
			(struct loss){ LOSS_RING_FULL, lost - sampler->lost };
}

/* Feeds the decoder one record, or returns false at the end of a round. */
static bool feed(struct perf_sampler *sampler)
{
	while (!backlog_take(&sampler->backlog, &sampler->record)) {
		if (sampler->emptied)
			return sampler->emptied = false;
		sampler->emptied = (sampler->phase == PHASE_RECORDING &&
				    sampler_is_reserved(&sampler->base)) ||
				   backlog_fill(&sampler->backlog);
	}
	perf_decoder_feed(sampler->events.decoder, sampler->record.bytes, sampler->record.size);
	return true;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct perf_sampler *sampler = (struct perf_sampler *)source;

	(void)error;
	for (;;) {
		if (perf_decoder_next(sampler->events.decoder, event)) {
			sampler->time = event->time;
			if (admit(sampler, event))
				return PULL_EVENT;
		} else if (UNLIKELY(!event_queue_is_empty(&sampler->queue))) {
			event_queue_take(&sampler->queue, sampler->time, event);
			return PULL_EVENT;
		} else if (sampler->unlisted.count) {
			procfs_queue_process(sampler->unlisted.items[--sampler->unlisted.count],
					     &sampler->queue);
		} else if (sampler->phase == PHASE_DRAINED) {
			return PULL_END;
		} else if (!feed(sampler)) {
			if (sampler->phase == PHASE_RECORDING)
				return PULL_WAIT;
			queue_untold_loss(sampler);
			sampler->phase = PHASE_DRAINED;
		}
	}
}

static void apply(struct sampler *base, enum sampling sampling)
{
	event_set_apply(&((struct perf_sampler *)base)->events, sampling);
}

static bool wait_for_rings(struct sampler *base, int wake_fd, uint64_t timeout_ns)
{
	return poller_wait(&((struct perf_sampler *)base)->poller, wake_fd, timeout_ns);
}

static bool rescue(struct sampler *base)
{
	return backlog_rescue(&((struct perf_sampler *)base)->backlog);
}

static void finish(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;

	event_set_disable_all(&sampler->events);
	sampler->phase = PHASE_STOPPED;
	sampler->emptied = false;
}

static void free_sampler(struct source *source)
{
	struct perf_sampler *sampler = (struct perf_sampler *)source;
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&sampler->chosen_events, &position));) {
		map_fini(map_entry_pointer(entry));
		free(map_entry_pointer(entry));
	}
	map_fini(&sampler->chosen_events);
	map_fini(&sampler->listed_after);
	event_set_fini(&sampler->events);
	perf_decoder_free(sampler->events.decoder);
	backlog_fini(&sampler->backlog);
	ring_set_fini(&sampler->rings);
	poller_fini(&sampler->poller);
	vector_fini(&sampler->unlisted);
	event_queue_fini(&sampler->queue);
	free(sampler);
}

static bool open_rings(struct perf_sampler *sampler, const struct record_options *options,
		       const request_list *requests, unsigned features, struct error *error)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);
	vector_for_each(cpu, &options->target.cpus)
		if (!id_list_has(&cpus, *cpu)) {
			error_set(error, "CPU %u is not online", *cpu);
			return error_remedy(error, "see /sys/devices/system/cpu/online");
		}

	const struct ring_wish wish = {
		.size = options->ring_size ? (size_t)options->ring_size
					   : sizing_ring(requests, cpus.count),
		.exact = options->ring_size,
		.features = features,
	};

	if (!ring_set_init(&sampler->rings, &cpus, wish, error))
		return false;
	if (options->verbose)
		print_notice("%zu rings of %s", cpus.count,
			     number_format_size(sampler->rings.rings.items[0].size).text);
	return true;
}

static void list_running(struct perf_sampler *sampler, const struct target *target, bool every_task)
{
	if (every_task || target->kind == TARGET_SYSTEM) {
		const struct task idle = { .comm = catalog_intern_text(sampler->queue.catalog,
								       "swapper") };

		event_queue_add_number(&sampler->queue, FACT_WHOLE_SYSTEM, true);
		event_queue_add(&sampler->queue, EVENT_RENAME, idle);
		id_list_read_folder("/proc", &sampler->unlisted);
	} else if (target->kind != TARGET_COMMAND) {
		vector_for_each(task, &target->tasks) {
			const uint32_t pid = procfs_process_of(*task);

			if (pid && !id_list_has(&sampler->unlisted, pid))
				vector_push(&sampler->unlisted, pid);
		}
	}
}

struct sampler *perf_sampler_new(const struct record_options *options, const request_list *requests,
				 const struct perf_abilities *abilities, struct catalog *catalog,
				 struct error *error)
{
	struct perf_sampler *sampler = xcalloc(1, sizeof *sampler);
	const struct arch *kernel = machine_kernel_arch();

	sampler->base =
		(struct sampler){ { next, free_sampler }, apply,
				  wait_for_rings,	  rescue,
				  .finish = finish,	  .sees_kernel = abilities->kernel };
	sampler->queue.catalog = catalog;
	sampler->time = abilities->features & FEATURE_CLOCK ? clock_now_ns() : 0;
	sampler->events = (struct event_set){
		.target = &options->target,
		.rings = &sampler->rings,
		.decoder = perf_decoder_new(catalog, kernel ? kernel->id : ARCH_UNKNOWN,
					    HOST_IS_BIG_ENDIAN),
	};
	if (!open_rings(sampler, options, requests, abilities->features, error) ||
	    !plan_make(&sampler->events, requests, options, abilities, catalog, error) ||
	    !event_set_open(&sampler->events, error)) {
		source_free(&sampler->base.source);
		return NULL;
	}
	vector_for_each(ring, &sampler->rings.rings)
		poller_add(&sampler->poller, ring->fd);
	backlog_init(&sampler->backlog, sampler->rings.rings.items, sampler->rings.rings.count,
		     sampler->events.decoder);
	sampler->base.hold_ns =
		sizing_hold_ns(requests, sampler->rings.rings.items[0].size, options->dump_size);
	event_queue_add_text(&sampler->queue, FACT_SAMPLER, "perf");
	list_running(sampler, &options->target, requests_watch_every_task(requests));
	return &sampler->base;
}
