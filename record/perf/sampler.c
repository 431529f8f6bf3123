#include "record/perf/sampler.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "libsample/facts.h"
#include "record/perf/drain.h"
#include "record/perf/modes.h"
#include "record/perf/overlap.h"
#include "record/perf/plan.h"
#include "record/perf/sizing.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"

#define CPU_CHECK_INTERVAL_NS (100 * NS_PER_MS)
#define TOTALS_INTERVAL_NS NS_PER_SECOND

enum {
	SAMPLE_TIME_OFFSET = 24, /* after the header, the pc and the task */
	SAMPLE_ID_OFFSET = 32,
	/* Reading an event interrupts each CPU on which it runs. */
	EVENTS_PER_TOTALS_INTERVAL = 256,
};

enum phase {
	PHASE_RECORDING,
	PHASE_CAUGHT_UP, /* a round has ended, and only the queue comes before PULL_WAIT */
	PHASE_STOPPED,	 /* the events are off, and the rings need one more round */
	PHASE_DRAINED,
};

struct perf_sampler {
	struct sampler base;
	enum phase phase;
	struct ring_set rings;
	struct event_set events;
	struct drain drain;
	uint64_t ring_life_ns; /* at the usual rate */
	struct modes modes;
	struct overlap overlap;

	uint64_t check_cpus_at;
	uint64_t give_totals_at;

	struct event_queue queue;
	id_list unlisted; /* running processes whose names and mappings are yet to be given */
	uint64_t time;

	struct backlog_record record; /* that is being decoded */
	struct user_state user;

	/* After side records were lost, each process is listed again when it is next sampled. */
	uint64_t side_losses;
	struct map listed_after; /* pid -> side_losses then */
};

static uint64_t read_sample_word(const struct perf_sampler *sampler, size_t offset)
{
	uint64_t word;

	memcpy(&word, sampler->record.bytes + offset, sizeof word);
	return word;
}

static bool is_repeated(struct perf_sampler *sampler, const struct event *event)
{
	const uint64_t id = read_sample_word(sampler, SAMPLE_ID_OFFSET);

	return overlap_is_repeated(&sampler->overlap, event,
				   perf_decoder_layout_number(sampler->events.decoder, id), id);
}

static void complete_user_state(struct perf_sampler *sampler, struct event *event)
{
	sampler->user = *event->sample.user;
	event->sample.user = &sampler->user;
	if (sampler->record.dump_room) {
		sampler->user.dump_asked = sampler->record.dump_room;
		stack_starts_note_sample(&sampler->drain.backlog.starts, event->task.pid);
	}
	/* The event's own time may have been moved up to keep the order. */
	if (UNLIKELY(sampler->modes.holders))
		holders_take(sampler->modes.holders, sampler->record.ring,
			     read_sample_word(sampler, SAMPLE_TIME_OFFSET), &sampler->user);
}

static bool admit_sample(struct perf_sampler *sampler, struct event *event)
{
	const uint32_t pid = event->task.pid;

	if (event->sample.user)
		complete_user_state(sampler, event);
	if (UNLIKELY(sampler->side_losses) && pid &&
	    map_get(&sampler->listed_after, pid) != sampler->side_losses) {
		map_set(&sampler->listed_after, pid, sampler->side_losses);
		vector_push(&sampler->unlisted, pid);
		stack_starts_forget(&sampler->drain.backlog.starts, pid);
	}
	return !sampler->events.may_overlap || !is_repeated(sampler, event);
}

static void note_side_loss(struct perf_sampler *sampler)
{
	if (!sampler->side_losses++)
		event_queue_add_urgent_note(
			&sampler->queue, "records of new code and processes may have been lost, so "
					 "some of that code may have no name; a lower -F helps");
}

static bool admit_loss(struct perf_sampler *sampler, const struct event *event)
{
	const size_t index = sampler->record.ring;
	const size_t cpu_count = sampler->rings.cpu_count;

	if (event->loss.cause != LOSS_RING_FULL)
		return true;
	if (index >= sampler->rings.rings.count - cpu_count)
		note_side_loss(sampler);
	return index < cpu_count;
}

static bool admit(struct perf_sampler *sampler, struct event *event)
{
	modes_follow(&sampler->modes, event);
	if (event->kind == EVENT_SAMPLE)
		return admit_sample(sampler, event);
	if (event->kind == EVENT_LOSS)
		return admit_loss(sampler, event);
	if (event->kind == EVENT_EXEC || event->kind == EVENT_RENAME || event->kind == EVENT_EXIT)
		stack_starts_forget(&sampler->drain.backlog.starts, event->task.tid);
	if (event->kind == EVENT_FORK)
		sampler->drain.pace.target_threads++;
	if (event->kind == EVENT_EXIT) {
		sampler->drain.pace.target_threads -= sampler->drain.pace.target_threads > 0;
		overlap_forget_thread(&sampler->overlap, event->task.tid);
		map_set(&sampler->listed_after, event->task.tid, 0);
	}
	return true;
}

static void queue_untold_loss(struct perf_sampler *sampler)
{
	struct backlog *backlog = &sampler->drain.backlog;

	if (!backlog_ended_full(backlog))
		return;
	/* The drain's thread must leave the new records alone. */
	backlog_set_lent(backlog, true);

	const uint64_t lost = ring_set_count_untold_loss(&sampler->rings);

	if (lost)
		event_queue_add(&sampler->queue, EVENT_LOSS, (struct task){ 0 })->loss =
			(struct loss){ .cause = LOSS_RING_FULL, .count = lost };
}

static void queue_totals(struct perf_sampler *sampler)
{
	counter_id last = 0;

	vector_for_each(event, &sampler->events.plan) {
		const counter_id counter = event->counter;
		const bool is_clock = catalog_counter(sampler->queue.catalog, counter)->flags &
				      COUNTER_IN_NANOSECONDS;

		if (counter == last ||
		    !counter_traits(catalog_counter(sampler->queue.catalog, counter))
			     ->is_periodic ||
		    (event->attr.type == PERF_TYPE_SOFTWARE && !is_clock) || event->is_side)
			continue;
		event_queue_add(&sampler->queue, EVENT_TOTAL, (struct task){ 0 })->total =
			(struct counter_total){ .counter = counter,
						.value = event_set_total(&sampler->events,
									 counter) };
		last = counter;
	}
}

static void watch_new_cpus(struct perf_sampler *sampler)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	event_set_list_unwatched(&sampler->events, &cpus);
	if (!cpus.count)
		return;
	if (sampler->drain.process) {
		drain_stop_process(&sampler->drain); /* its decoder could not learn of new events */
		return;
	}
	modes_stop_holding(&sampler->modes);
	pthread_mutex_lock(&sampler->drain.backlog.lock);
	event_set_watch(&sampler->events, &cpus);
	pthread_mutex_unlock(&sampler->drain.backlog.lock);
	event_set_apply(&sampler->events, sampler->base.enabled ? SAMPLING_ON : SAMPLING_OFF);
	/* What was started or mapped there meanwhile went unrecorded. */
	id_list_read_folder("/proc", &sampler->unlisted);
}

/* At the end of each round. */
static void keep_schedule(struct perf_sampler *sampler)
{
	const uint64_t now = clock_now_ns();

	if (sampler->drain.has_lost_records) {
		sampler->drain.has_lost_records = false;
		note_side_loss(sampler);
		event_queue_add(&sampler->queue, EVENT_LOSS, (struct task){ 0 })->loss =
			(struct loss){ .cause = LOSS_RING_FULL };
	}
	if (now >= sampler->check_cpus_at) {
		sampler->check_cpus_at = now + CPU_CHECK_INTERVAL_NS;
		watch_new_cpus(sampler);
	}
	if (sampler->base.enabled)
		modes_update(&sampler->modes, now);
	sampler->drain.pace.is_timed = sampler->events.mode != MODE_USUAL;
	sampler->drain.pace.ring_life_ns =
		sampler->ring_life_ns / event_set_speed(&sampler->events);
	if (now >= sampler->give_totals_at) {
		sampler->give_totals_at =
			now + TOTALS_INTERVAL_NS * (1 + sampler->events.events.count /
								EVENTS_PER_TOTALS_INTERVAL);
		queue_totals(sampler);
	}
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
			if (event->kind == EVENT_FORK)
				sampler->drain.pace.target_threads++;
			return PULL_EVENT;
		} else if (sampler->unlisted.count) {
			procfs_queue_process(sampler->unlisted.items[--sampler->unlisted.count],
					     &sampler->queue);
		} else if (sampler->phase == PHASE_DRAINED) {
			return PULL_END;
		} else if (sampler->phase == PHASE_CAUGHT_UP) {
			sampler->phase = PHASE_RECORDING;
			return PULL_WAIT;
		} else if (drain_take(&sampler->drain, &sampler->record)) {
			perf_decoder_feed(sampler->events.decoder, sampler->record.bytes,
					  sampler->record.size);
		} else if (sampler->phase == PHASE_RECORDING) {
			keep_schedule(sampler);
			sampler->phase = PHASE_CAUGHT_UP;
		} else {
			queue_untold_loss(sampler);
			queue_totals(sampler);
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
	return drain_wait(&((struct perf_sampler *)base)->drain, wake_fd, timeout_ns);
}

static void note_deep_stack(struct sampler *base, const struct deep_stack *stack)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;

	if (!modes_note_deep_stack(&sampler->modes, stack))
		event_queue_add_note(
			&sampler->queue,
			"this kernel cannot hold a thread, so stacks that are deeper than "
			"their dump are cut; build with -fno-omit-frame-pointer");
}

static bool hold_for_runtime(struct sampler *base, struct runtime_processes *processes, bool is_new)
{
	return modes_note_runtime(&((struct perf_sampler *)base)->modes, processes, is_new);
}

static void finish(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;

	event_set_disable_all(&sampler->events);
	sampler->phase = PHASE_STOPPED;
	drain_stop_process(&sampler->drain);
}

static void free_sampler(struct source *source)
{
	struct perf_sampler *sampler = (struct perf_sampler *)source;

	overlap_fini(&sampler->overlap);
	map_fini(&sampler->listed_after);
	modes_fini(&sampler->modes);
	drain_fini(&sampler->drain);
	event_set_fini(&sampler->events);
	perf_decoder_free(sampler->events.decoder);
	ring_set_fini(&sampler->rings);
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

	cpus.count = 0;
	machine_list_present_cpus(&cpus);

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
		vector_for_each(task, &sampler->events.tasks) {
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

	sampler->base = (struct sampler){ .source = { .next = next, .free = free_sampler },
					  .apply = apply,
					  .wait = wait_for_rings,
					  .hold_for_runtime = hold_for_runtime,
					  .finish = finish,
					  .sees_kernel = abilities->kernel };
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
	drain_init(&sampler->drain, &sampler->rings, sampler->events.decoder);
	sampler->drain.pace.ring_life_ns = sampler->ring_life_ns = sizing_ring_life_ns(
		requests, sampler->rings.rings.items[0].size, options->dump_size);
	if (sampler->events.can_hold)
		sampler->base.note_deep_stack = note_deep_stack;
	sampler->modes.events = &sampler->events;
	sampler->give_totals_at = clock_now_ns() + TOTALS_INTERVAL_NS;
	event_queue_add_text(&sampler->queue, FACT_SAMPLER, "perf");
	list_running(sampler, &options->target, requests_watch_every_task(requests));
	return &sampler->base;
}
