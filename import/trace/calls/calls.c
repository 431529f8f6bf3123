#include "import/trace/calls/calls.h"

#include "base/number.h"
#include "base/text.h"
#include "libsample/facts.h"

/* The first traced functions of an interrupt, or their untraced callers, by their beginnings. */
static const char *const interrupt_starts[] = {
	"__sysvec_",
	"sysvec_",
	"__common_interrupt",
	"common_interrupt",
	"do_IRQ",
	"smp_apic_timer_",
	"smp_reschedule_",
	"smp_call_function_interrupt",
	"smp_irq_work_",
	"irq_enter",
	"irq_exit",
	"smp_call_function_single_interrupt",
	"gic_handle_irq",
	"el1_interrupt",
	"el0_interrupt",
	"do_interrupt_handler",
	"asm_do_IRQ",
	"handle_IPI",
	"__irq_svc",
	"xen_evtchn_do_upcall",
	"__irq_usr",
	"generic_handle_arch_irq",
};

void calls_fini(struct calls *calls)
{
	vector_for_each(thread, &calls->threads) {
		vector_fini(&(*thread)->calls);
		free(*thread);
	}
	vector_fini(&calls->threads);
	vector_fini(&calls->functions);
	vector_fini(&calls->cpus);
	vector_fini(&calls->outputs);
	map_fini(&calls->thread_index);
	addresses_fini(&calls->addresses);
	if (calls->sums)
		vector_fini(&calls->sums->event_counts);
	free(calls->sums);
}

static const char *name_address(struct calls *calls, const char *text)
{
	char *end;
	const uint64_t address = strtoull(text, &end, 16);

	if (*end || !address)
		return text;
	text = catalog_text(calls->catalog,
			    addresses_name(&calls->addresses, &calls->catalog->strings, address));
	if (text_starts_with(text, "0x")) {
		calls->addresses_unnamed++;
		return text;
	}
	calls->addresses_named++;
	calls->addresses_doubtful += !addresses_is_entry(&calls->addresses, address);
	return text;
}

static struct traced_function describe_function(struct calls *calls, const char *text)
{
	struct catalog *catalog = calls->catalog;

	if (text_starts_with(text, "0x"))
		text = name_address(calls, text);

	const char *module = strstr(text, " [");
	const struct image image = {
		.kind = IMAGE_NAMED,
		.path = catalog_intern_text(catalog, module ? module + 1 : "[kernel.kallsyms]"),
	};
	const struct place place = { string_set_intern_bytes(
		&catalog->strings, text, module ? (size_t)(module - text) : strlen(text)) };
	const struct frame frame = { .image = catalog_intern_image(catalog, &image),
				     .place = catalog_intern_place(catalog, &place),
				     .flags = FRAME_IN_KERNEL };
	struct traced_function function = {
		.frame = catalog_intern_frame(catalog, &frame),
		.name = place.function,
		.ends_switch = text_starts_with(text, "finish_task_switch"),
	};

	for (size_t i = 0; i < ARRAY_COUNT(interrupt_starts); i++)
		function.starts_interrupt |= text_starts_with(text, interrupt_starts[i]);
	return function;
}

struct traced_function *calls_meet_function(struct calls *calls, string_id id)
{
	vector_extend_to(&calls->functions, (size_t)id + 1);
	calls->functions.items[id] = describe_function(calls, catalog_text(calls->catalog, id));
	return &calls->functions.items[id];
}

static inline stack_id push_function(struct calls *calls, stack_id callers, string_id id)
{
	struct traced_function *function = calls_function(calls, id);

	if (!function->stack || function->callers != callers) {
		function->callers = callers;
		function->stack = catalog_push_frame(calls->catalog, callers, function->frame);
	}
	return function->stack;
}

stack_id calls_push_mark(struct calls *calls, stack_id callers, const char *mark)
{
	return push_function(calls, callers, catalog_intern_text(calls->catalog, mark));
}

static struct call_output *add_output(struct calls *calls, enum event_kind kind, uint64_t time,
				      struct task task, uint32_t cpu)
{
	vector_reserve(&calls->outputs, calls->outputs.count + 1);

	struct call_output *output = &calls->outputs.items[calls->outputs.count++];

	output->event.kind = kind;
	output->event.time = time;
	output->event.cpu = cpu;
	output->event.task = task;
	return output;
}

void calls_add_span(struct calls *calls, const struct call_thread *thread, struct trace_span span)
{
	if (!calls->wants_spans)
		return;

	struct call_output *output =
		add_output(calls, EVENT_TRACE, calls->now, thread->task, thread->cpu);

	span.depth = (uint16_t)calls_depth(thread);
	output->trace = (struct trace_event){ .kind = TRACE_SPAN };
	output->span = span;
}

static counter_id find_counter(struct calls *calls, const struct call_thread *thread)
{
	counter_id *id = !calls->has_times	    ? &calls->count_counter
			 : thread->has_entries_only ? &calls->entry_counter
						    : &calls->graph_counter;

	if (UNLIKELY(!*id)) {
		const struct counter counter = {
			.name = catalog_intern_text(calls->catalog, thread->has_entries_only
									    ? "function"
									    : "function_graph"),
			.kind = calls->has_times ? COUNTER_FUNCTION_TIME : COUNTER_CALLS,
			.flags = calls->has_times ? COUNTER_IN_NANOSECONDS : 0,
			.call_graph = CALL_GRAPH_GIVEN,
		};

		*id = catalog_intern_counter(calls->catalog, &counter);
	}
	return *id;
}

static void give_sum(struct calls *calls, const struct sample_sum *sum)
{
	struct event *event =
		&add_output(calls, EVENT_SAMPLE, calls->sample_time, sum->task, sum->cpu)->event;

	event->sample = (struct sample){ .counter = sum->counter,
					 .count = sum->count,
					 .period = sum->period,
					 .calls = sum->calls,
					 .stack = sum->stack };
	if (!event->task.pid)
		event->task.pid = event->task.tid;
}

/* The first sample is never summed, so that the report knows when they begin. */
static inline void add_sample(struct calls *calls, const struct call_thread *thread, stack_id stack,
			      uint64_t time, uint64_t entries, uint64_t when)
{
	if (!stack || (!entries && (!time || !calls->has_times)))
		return;

	const counter_id counter = find_counter(calls, thread);
	const uint64_t period = calls->has_times ? time : entries;
	struct sample_sum single = { .stack = 0 }, *sum = &single;

	calls->sample_time = when;
	if (calls->sums && calls->has_samples)
		sum = sums_slot(calls->sums, stack, thread->task.tid, thread->cpu);
	if (sum->stack == stack && sum->cpu == thread->cpu && sum->counter == counter &&
	    memcmp(&sum->task, &thread->task, sizeof sum->task) == 0) {
		sum->count++;
		sum->period += period;
		sum->calls += entries;
		return;
	}
	if (sum->stack)
		give_sum(calls, sum);
	*sum = (struct sample_sum){ thread->task, thread->cpu, counter, stack, 1, period, entries };
	if (sum == &single)
		give_sum(calls, sum);
	calls->has_samples = true;
}

static void give_all_sums(struct calls *calls)
{
	const struct sums *sums = calls->sums;
	const struct task nobody = { .tid = TID_UNKNOWN };

	for (size_t i = 0; calls->has_samples && i < SUM_SLOT_COUNT; i++)
		if (sums->slots[i].stack)
			give_sum(calls, &sums->slots[i]);
	for (string_id name = 0; name < sums->event_counts.count; name++)
		if (sums->event_counts.items[name])
			add_output(calls, EVENT_TRACE, calls->now, nobody, CPU_UNKNOWN)->trace =
				(struct trace_event){ TRACE_TALLY, .name = name,
						      .tally = sums->event_counts.items[name] };
}

struct open_call *calls_open(struct calls *calls, struct call_thread *thread, string_id function,
			     stack_id callers)
{
	const struct open_call *caller = &vector_last(&thread->calls);
	const uint64_t start = MAX(calls->now, caller->cursor);

	if (function)
		callers = push_function(calls, callers, function);
	vector_push(&thread->calls, (struct open_call){ .function = function,
							.stack = callers,
							.context = caller->context,
							.in_interrupt = caller->in_interrupt,
							.timestamp = calls->now,
							.start = start,
							.cursor = start });
	return &vector_last(&thread->calls);
}

static string_id name_call(struct calls *calls, const struct open_call *call)
{
	return call->function ? calls_function(calls, call->function)->name
			      : catalog_intern_text(calls->catalog, "[unknown]");
}

static void add_call_span(struct calls *calls, const struct call_thread *thread,
			  const struct open_call *call, uint64_t end, uint64_t duration)
{
	struct trace_span span = { .start = call->start,
				   .end = end,
				   .timestamp = call->calls ? call->timestamp : TIMESTAMP_UNKNOWN,
				   .duration = duration,
				   .function = name_call(calls, call),
				   .marks = call->marks };

	if (call->calls && call->timestamp)
		span.start = call->timestamp;
	if (call->calls && duration != DURATION_UNKNOWN)
		span.end = span.start + MIN(duration, UINT64_MAX - span.start);
	calls_add_span(calls, thread, span);
}

/* What a call adds to the profile. */
struct call_cost {
	uint64_t running;
	uint64_t away;
	uint64_t entries;
	uint64_t time; /* of its samples */
};

/* `moment` decides for a length of 0. */
static uint64_t share_inside(const struct calls *calls, uint64_t amount, struct windowed_time time,
			     uint64_t moment)
{
	if (!time.all)
		return range_list_passes(calls->window, moment) ? amount : 0;
	if (time.inside >= time.all)
		return amount;
	return (uint64_t)((double)amount * ((double)time.inside / (double)time.all) + 0.5);
}

/* A call counts where it starts, and its self time is spread over the gaps between its callees. */
static void cut_to_window(const struct calls *calls, const struct open_call *call, uint64_t end,
			  struct call_cost *cost)
{
	struct windowed_time own = { 0 };

	calls_add_windowed(calls, &own, call->start, end);
	own.all -= MIN(own.all, call->in_callees.all + call->switched_out.all);
	own.inside -= MIN(own.inside, call->in_callees.inside + call->switched_out.inside);
	cost->running = share_inside(calls, cost->running, own, call->start);
	cost->away = share_inside(calls, cost->away, call->switched_out, call->start);
	if (!range_list_passes(calls->window, call->timestamp))
		cost->entries = 0;
	cost->time = calls->window->items[0].first;
	vector_for_each(range, calls->window)
		if (range->first <= calls->now)
			cost->time = MIN(calls->now, range->last);
}

void calls_close(struct calls *calls, struct call_thread *thread, uint64_t total, uint64_t duration)
{
	const struct open_call *call = &thread->calls.items[--thread->calls.count];
	struct open_call *caller = &vector_last(&thread->calls);
	const uint64_t self = total - MIN(total, call->callees), away = MIN(call->away, self);
	const uint64_t end = MAX(call->start + MIN(total, UINT64_MAX - call->start), call->cursor);
	struct call_cost cost = {
		.running = self - away, .away = away, .entries = call->calls, .time = calls->now
	};

	if (UNLIKELY(calls->window->count) && calls->now) {
		cut_to_window(calls, call, end, &cost);
		calls_add_windowed(calls, &caller->in_callees, call->start, end);
	}
	add_sample(calls, thread, call->stack, cost.running, cost.entries, cost.time);
	if (cost.away)
		add_sample(calls, thread, calls_push_mark(calls, call->stack, MARK_SWITCHED_OUT),
			   cost.away, 0, cost.time);
	if (calls->wants_spans)
		add_call_span(calls, thread, call, end, duration);
	caller->callees += call->callees + self;
	caller->start = MIN(caller->start, call->start);
	caller->cursor = MAX(caller->cursor, end);
}

void calls_abandon(struct calls *calls, struct call_thread *thread, size_t depth)
{
	while (calls_depth(thread) > depth) {
		struct open_call *call = &vector_last(&thread->calls);
		uint64_t total = call->callees + call->own;

		if (!thread->has_entries_only && call->function) {
			call->marks |= TRACE_SPAN_OPEN_AT_END;
			calls->open_at_end++;
			if (thread->time)
				total = MAX(MAX(thread->time, call->cursor), call->start) -
					call->start;
		}
		calls_close(calls, thread, total, DURATION_UNKNOWN);
	}
}

static struct call_cpu *find_cpu(struct calls *calls, uint32_t cpu)
{
	const size_t index = (uint32_t)(cpu + 1);

	if (UNLIKELY(index >= calls->cpus.count))
		vector_extend_to(&calls->cpus, index + 1);
	return &calls->cpus.items[index];
}

static uint32_t bounded_cpu(const struct event *event)
{
	return event->cpu < TRACE_CPU_LIMIT ? event->cpu : CPU_UNKNOWN;
}

static struct call_thread *find_thread(struct calls *calls, const struct event *event)
{
	const uint64_t key = trace_thread_key(event->task.tid, event->cpu);
	struct call_thread *thread = map_get_pointer(&calls->thread_index, key);

	if (thread)
		return thread;
	thread = xcalloc(1, sizeof *thread);
	*thread = (struct call_thread){ .cpu = bounded_cpu(event), .is_fresh = true };
	vector_extend_to(&thread->calls, 1);
	vector_push(&calls->threads, thread);
	map_set_pointer(&calls->thread_index, key, thread);
	return thread;
}

/* A thread that was on no CPU during a loss may have run there unseen. */
static struct call_thread *switch_in(struct calls *calls, struct call_cpu *cpu,
				     const struct event *event)
{
	struct call_thread *thread = find_thread(calls, event), *previous = cpu->current;

	if (!previous)
		cpu->seen_since = event->time;
	if (previous && previous->cpu == bounded_cpu(event) && !previous->is_away) {
		previous->is_away = true;
		previous->away_since = event->time;
	}
	if (thread->losses != calls->losses) {
		calls_abandon(calls, thread, 0);
		thread->is_fresh = true;
	}
	if (thread->cpu != bounded_cpu(event) && !thread->is_away) {
		thread->is_away = true;
		thread->away_since = thread->time;
	}
	cpu->current = thread;
	return thread;
}

/* A thread's first event on a CPU is kept, so that the report can count both. */
bool calls_add(struct calls *calls, const struct event *event)
{
	const struct trace_event *trace = event->trace;
	const bool has_entries_only = trace->kind == TRACE_FUNCTION;
	struct call_cpu *cpu = find_cpu(calls, bounded_cpu(event));
	struct call_thread *thread = cpu->current;

	calls->now = event->time;
	calls->has_times |=
		event->time || (!has_entries_only && trace->call.duration != DURATION_UNKNOWN);

	const bool is_switch =
		!thread || thread->task.tid != event->task.tid || thread->cpu != bounded_cpu(event);

	if (is_switch)
		thread = switch_in(calls, cpu, event);
	if (thread->has_entries_only != has_entries_only)
		calls_abandon(calls, thread, 0);
	thread->has_entries_only = has_entries_only;
	thread->task = event->task;
	thread->cpu = bounded_cpu(event);
	thread->losses = calls->losses;
	if (has_entries_only)
		entry_calls_add(calls, thread, trace);
	else if (trace->call.depth < TRACE_DEPTH_LIMIT)
		graph_calls_add(calls, thread, trace);
	thread->time = event->time;
	thread->is_away = thread->is_fresh = false;
	if (is_switch || !calls->sums)
		return true;
	sums_count_event(calls->sums, trace->name);
	return false;
}

void calls_add_loss(struct calls *calls, const struct event *event)
{
	calls->losses++;
	find_cpu(calls, bounded_cpu(event))->current = NULL;
}

static void note(struct calls *calls, char *text)
{
	event_queue_add_text(calls->notices, FACT_NOTE, text);
	free(text);
}

void calls_finish(struct calls *calls)
{
	vector_for_each(thread, &calls->threads)
		calls_abandon(calls, *thread, 0);
	if (calls->sums)
		give_all_sums(calls);
	if (calls->open_at_start || calls->open_at_end)
		note(calls,
		     xasprintf("Calls with no entry in the trace: %s; with no exit: %s. Only "
			       "their time inside the trace counts.",
			       number_format_count(calls->open_at_start).text,
			       number_format_count(calls->open_at_end).text));
	if (calls->entry_counter)
		event_queue_add_text(
			calls->notices, FACT_NOTE,
			"The function tracer records no exits: calls are exact, and times "
			"are estimates. For exact times use function_graph.");
	if (calls->addresses_unnamed > calls->addresses_named)
		event_queue_add_text(
			calls->notices, FACT_NOTE,
			"Functions are given by address; to name them, give --kallsyms with "
			"a copy of /proc/kallsyms that root took during the same boot.");
	else if (calls->graph_counter && calls->addresses_doubtful > calls->addresses_named / 4)
		event_queue_add_warning(
			calls->notices,
			"many traced addresses are not the start of a function in --kallsyms, so "
			"the names are likely wrong; give /proc/kallsyms from the same boot");
}
