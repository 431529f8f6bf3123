/* Pairs each thread's entries into system calls with its exits. */
#include "report/trace/timeline/timeline.h"

enum {
	ERRNO_LIMIT = 4095
};

static enum syscall_family family_of(const struct trace_event *event)
{
	return event->syscall.name ? SYSCALLS_NAMED : SYSCALLS_NUMBERED;
}

static syscall_key key_of(const struct timeline_event *input)
{
	const struct trace_event *event = input->event;
	const syscall_key number =
		(event->syscall.number + 1) & ~(SYSCALL_NAMED | SYSCALL_IN_DOUBT);

	if (event->syscall.name)
		return SYSCALL_NAMED | event->syscall.name;
	return number && !input->thread->word_size.is_64_bit ? number | SYSCALL_IN_DOUBT : number;
}

static uint32_t find_use(struct timeline *timeline, struct trace_thread *thread, syscall_key key)
{
	const uint64_t index_key = (uint64_t)thread->index << 32 | key;
	const uint64_t position = map_get(&timeline->syscall_index, index_key);

	if (position)
		return (uint32_t)position - 1;
	vector_push(&thread->syscalls, (struct syscall_use){ key });
	map_set(&timeline->syscall_index, index_key, thread->syscalls.count);
	return (uint32_t)thread->syscalls.count - 1;
}

/* False if a gap may hide the exit, and the entry of another call. */
static bool end_call(struct timeline *timeline, struct trace_thread *thread,
		     struct open_syscall *open, bool has_exit)
{
	const bool ran_throughout = thread->state == THREAD_RUNNING && thread->since <= open->start;
	const uint64_t end =
		ran_throughout ? timeline->now : timeline_known_until(timeline, open->start);

	if (LIKELY(!timeline->options->filter->cpus.count) ||
	    timeline_selects_cpu(timeline, thread->cpu))
		thread->syscalls.items[open->use].time +=
			timeline_overlap(timeline, open->start, end);
	if (timeline->keeps_all)
		vector_push(&thread->syscall_spans,
			    (struct syscall_span){ .start = open->start,
						   .end = end,
						   .key = open->key,
						   .has_exit = has_exit && end == timeline->now });
	open->key = 0;
	return end == timeline->now;
}

void syscall_abandon(struct timeline *timeline, struct trace_thread *thread)
{
	for (size_t family = 0; family < SYSCALL_FAMILY_COUNT; family++)
		if (thread->open_syscalls[family].key && timeline->kind_counts[TRACE_SYSCALL_EXIT])
			end_call(timeline, thread, &thread->open_syscalls[family], false);
}

void syscall_enter(struct timeline *timeline, const struct timeline_event *input)
{
	const enum syscall_family family = family_of(input->event);
	struct trace_thread *thread = input->thread;

	if (family == SYSCALLS_NUMBERED)
		word_size_see_entry(timeline, thread, input->event->syscall.hints);

	const syscall_key key = key_of(input);
	const uint32_t use = find_use(timeline, thread, key);

	timeline->syscall_counts[family]++;
	thread->open_syscalls[family] = (struct open_syscall){ key, use, timeline->now };
	thread->syscalls.items[use].entries += input->is_selected;
	if (input->cpu)
		input->cpu->has_completed_request = false;
}

/* Text from a 32-bit kernel shows a negative result in 32 bits. */
static bool is_error(uint64_t result)
{
	return 0 - result - 1 < ERRNO_LIMIT || UINT32_MAX - result < ERRNO_LIMIT;
}

/* On x86 an exec that changes the word size returns under its number in the new program's table. */
static bool is_exec_between_tables(struct timeline *timeline, syscall_key entry, syscall_key exit)
{
	return (word_size_may_be_exec(timeline, entry, 8) &&
		word_size_may_be_exec(timeline, exit, 4)) ||
	       (word_size_may_be_exec(timeline, entry, 4) &&
		word_size_may_be_exec(timeline, exit, 8));
}

/* After rt_sigreturn the kernel no longer knows the number, and the result is not the call's. */
void syscall_exit(struct timeline *timeline, const struct timeline_event *input)
{
	const enum syscall_family family = family_of(input->event);
	const syscall_key key = key_of(input);
	const uint64_t result = input->event->syscall.result;
	struct trace_thread *thread = input->thread;
	struct open_syscall *open = &thread->open_syscalls[family];
	const bool is_paired = open->key && (open->key == key || !key ||
					     is_exec_between_tables(timeline, open->key, key));
	const uint32_t index = is_paired ? open->use : find_use(timeline, thread, key);
	const bool is_timed = is_paired && end_call(timeline, thread, open, true);
	struct syscall_use *use = &thread->syscalls.items[index];

	timeline->syscall_counts[family]++;
	open->key = 0;
	if (family == SYSCALLS_NUMBERED)
		word_size_see_exit(timeline, thread, use->key, result);
	if (is_timed && input->is_on_selected_cpu)
		use->paired_time += timeline_overlap(timeline, open->start, timeline->now);
	if (!input->is_selected)
		return;
	use->exits++;
	if (is_timed && timeline->keeps_syscall_latency)
		histogram_add(&use->latency, timeline->now - open->start);
	if (key && is_error(result))
		use->errors++;
	else if (key)
		use->results += result;
}
