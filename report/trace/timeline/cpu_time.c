/* How each CPU's time divides, its interrupts and its frequency. */
#include "base/text.h"
#include "report/trace/timeline/timeline.h"

/* In the order of the kernel's numbers, which have not changed since 2.6.33. */
static const struct {
	const char *name;
	enum wake_cause cause;
} softirqs[] = {
	{ "HI", WAKE_INTERRUPT },      { "TIMER", WAKE_TIMER },	    { "NET_TX", WAKE_NETWORK },
	{ "NET_RX", WAKE_NETWORK },    { "BLOCK", WAKE_DISK },	    { "IRQ_POLL", WAKE_DISK },
	{ "TASKLET", WAKE_INTERRUPT }, { "SCHED", WAKE_INTERRUPT }, { "HRTIMER", WAKE_TIMER },
	{ "RCU", WAKE_INTERRUPT },
};

/* Parts of the names that well-known drivers give their handlers. */
static const struct {
	const char *part;
	enum wake_cause cause;
} handlers[] = {
	{ "timer", WAKE_TIMER }, { "nvme", WAKE_DISK },	 { "ahci", WAKE_DISK },
	{ "ata_", WAKE_DISK },	 { "-req.", WAKE_DISK }, { "ufshcd", WAKE_DISK },
};

void cpu_count_until(struct timeline *timeline, struct trace_cpu *cpu, uint64_t time)
{
	if (time <= cpu->counted_until)
		return;

	const uint64_t part = timeline_overlap(timeline, cpu->counted_until, time);

	cpu->counted_until = time;
	if (cpu->interrupt_depth) {
		struct interrupt *interrupt =
			&timeline->interrupts
				 .items[cpu->open_interrupts[cpu->interrupt_depth - 1].index];

		cpu->times[interrupt->name ? CPU_IRQ : CPU_SOFTIRQ] += part;
		interrupt->time += cpu->is_selected ? part : 0;
	} else {
		cpu->times[!cpu->current       ? CPU_UNSEEN
			   : cpu->current->tid ? CPU_BUSY
					       : CPU_IDLE] += part;
	}
}

static enum wake_cause cause_of(const struct timeline *timeline, const struct interrupt *interrupt)
{
	if (!interrupt->name)
		return interrupt->number < ARRAY_COUNT(softirqs) ? softirqs[interrupt->number].cause
								 : WAKE_INTERRUPT;
	for (size_t i = 0; i < ARRAY_COUNT(handlers); i++)
		if (strstr(catalog_text(timeline->catalog, interrupt->name), handlers[i].part))
			return handlers[i].cause;
	return WAKE_INTERRUPT;
}

static uint32_t find_interrupt(struct timeline *timeline, const struct trace_event *event)
{
	struct interrupt interrupt = { .number = event->interrupt.number };

	if (event->kind == TRACE_IRQ_ENTRY) {
		interrupt.is_vector = !event->interrupt.name;
		interrupt.name = interrupt.is_vector ? event->name : event->interrupt.name;
	}

	const uint64_t key = (uint64_t)interrupt.name << 32 | interrupt.number;
	const uint64_t position = map_get(&timeline->interrupt_index, key);

	if (position)
		return (uint32_t)position - 1;
	interrupt.cause = cause_of(timeline, &interrupt);
	vector_push(&timeline->interrupts, interrupt);
	map_set(&timeline->interrupt_index, key, timeline->interrupts.count);
	return (uint32_t)timeline->interrupts.count - 1;
}

void cpu_enter_interrupt(struct timeline *timeline, const struct timeline_event *input)
{
	struct trace_cpu *cpu = input->cpu;

	if (!cpu || cpu->interrupt_depth == INTERRUPT_DEPTH_LIMIT)
		return;
	if (input->event->kind == TRACE_TIMER_ENTRY) {
		cpu->is_in_timer = true;
		return;
	}

	const uint32_t index = find_interrupt(timeline, input->event);

	cpu_count_until(timeline, cpu, timeline->now);
	/* None interrupts itself, so its last exit is missing. */
	for (uint32_t depth = 0; depth < cpu->interrupt_depth; depth++)
		if (cpu->open_interrupts[depth].index == index)
			cpu->interrupt_depth = depth;
	if (!cpu->interrupt_depth)
		cpu->has_completed_request = false;
	cpu->open_interrupts[cpu->interrupt_depth] =
		(struct slice){ timeline->now, 0, index, cpu->interrupt_depth };
	cpu->interrupt_depth++;
	timeline->interrupts.items[index].count += input->is_selected;
}

static void note_interrupt(struct timeline *timeline, struct trace_cpu *cpu,
			   const struct slice *slice)
{
	struct interrupt *interrupt = &timeline->interrupts.items[slice->index];

	if (!cpu->is_selected || !timeline_selects_part(timeline, slice->start, slice->end))
		return;
	interrupt->longest =
		MAX(interrupt->longest, timeline_overlap(timeline, slice->start, slice->end));
	if (timeline->keeps_all)
		vector_push(&cpu->interrupt_slices, *slice);
}

void cpu_leave_interrupt(struct timeline *timeline, const struct timeline_event *input)
{
	struct trace_cpu *cpu = input->cpu;
	const bool is_soft = input->event->kind == TRACE_SOFTIRQ_EXIT;

	if (!cpu)
		return;
	if (input->event->kind == TRACE_TIMER_EXIT) {
		cpu->is_in_timer = false;
		return;
	}
	cpu_count_until(timeline, cpu, timeline->now);
	for (uint32_t depth = cpu->interrupt_depth; depth--;) {
		struct slice *slice = &cpu->open_interrupts[depth];

		if (is_soft != !timeline->interrupts.items[slice->index].name)
			continue;
		slice->end = timeline->now;
		note_interrupt(timeline, cpu, slice);
		cpu->interrupt_depth = depth;
		cpu->has_completed_request = false;
		return;
	}
}

void cpu_set_frequency(struct timeline *timeline, struct trace_cpu *cpu, uint32_t khz)
{
	if (!cpu)
		return;
	if (cpu->khz) {
		const uint64_t known = timeline_known_until(timeline, cpu->khz_since);

		map_add(&cpu->khz_times, cpu->khz,
			timeline_overlap(timeline, cpu->khz_since, known));
	}
	if (khz)
		timeline_set_level(timeline, &cpu->frequency, khz);
	cpu->khz = khz;
	cpu->khz_since = timeline->now;
}

/* The idle task wakes nobody of its own accord, so there an interrupt needs no other sign. */
const char *const wake_cause_names[WAKE_CAUSE_COUNT] = {
	[WAKE_TIMER] = "a timer",
	[WAKE_DISK] = "a disk",
	[WAKE_NETWORK] = "the network",
	[WAKE_INTERRUPT] = "an interrupt",
};

struct wake cpu_explain_wake(const struct timeline *timeline, const struct timeline_event *input)
{
	const struct trace_cpu *cpu = input->cpu;

	if (!cpu || input->thread->tid == TID_UNKNOWN)
		return (struct wake){ WAKE_NONE };
	if (cpu->is_in_timer)
		return (struct wake){ WAKE_TIMER };
	if (!cpu->interrupt_depth && input->event->context == TRACE_IN_TASK && input->thread->tid)
		return (struct wake){ WAKE_THREAD, input->thread->index };
	if (cpu->has_completed_request)
		return (struct wake){ WAKE_DISK };
	if (!cpu->interrupt_depth)
		return (struct wake){ WAKE_INTERRUPT };

	const uint32_t index = cpu->open_interrupts[cpu->interrupt_depth - 1].index;
	const enum wake_cause cause = timeline->interrupts.items[index].cause;

	return (struct wake){ cause, cause == WAKE_INTERRUPT ? index + 1 : 0 };
}

char *interrupt_describe(const struct timeline *timeline, const struct interrupt *interrupt)
{
	const char *name = catalog_text(timeline->catalog, interrupt->name);

	if (interrupt->is_vector)
		return xstrndup(name,
				strlen(name) -
					(text_ends_with(name, "_entry") ? strlen("_entry") : 0));
	if (interrupt->name)
		return xasprintf("irq %u %s", interrupt->number, name);
	if (interrupt->number < ARRAY_COUNT(softirqs))
		return xasprintf("softirq %s", softirqs[interrupt->number].name);
	return xasprintf("softirq %u", interrupt->number);
}
