#include "report/trace/timeline/timeline.h"

#include "base/text.h"

enum {
	USUAL_PAGE_SIZE = 4096,
};

void timeline_set_window(struct timeline *timeline, const range_list *times)
{
	range_list *window = &timeline->window;

	if (timeline->has_events)
		return;
	window->count = 0;
	vector_for_each(range, times)
		vector_push(window, (struct number_range){ timeline_round(range->first),
							   timeline_round(range->last) });
	range_list_join(window);
}

struct timeline *timeline_new(const struct catalog *catalog, const struct trace_options *options)
{
	struct timeline *timeline = xcalloc(1, sizeof *timeline);
	const char *analysis = options->analysis ? options->analysis : "";

	timeline->catalog = catalog;
	timeline->options = options;
	timeline->page_size = USUAL_PAGE_SIZE;
	timeline->keeps_all =
		options->output->format == FORMAT_HTML || options->output->format == FORMAT_CHROME;
	timeline->keeps_wakeups = timeline->keeps_all || text_equal(analysis, "threads");
	timeline->keeps_syscall_latency = timeline->keeps_all || text_equal(analysis, "syscalls");
	timeline->keeps_stretches = timeline->keeps_all || text_equal(analysis, "critical-path");
	timeline->keeps_slices = timeline->keeps_stretches || text_equal(analysis, "cpus");
	timeline->keeps_stretches |= options->longest != 0;
	timeline->keeps_lives = options->output->format == FORMAT_HTML ||
				text_equal(analysis, "threads") ||
				text_equal(analysis, "processes");
	timeline->filters_threads = options->filter->comms.count || options->filter->pids.count ||
				    options->filter->tids.count;

	return timeline;
}

static void thread_free(struct trace_thread *thread)
{
	vector_for_each(use, &thread->syscalls)
		histogram_fini(&use->latency);
	vector_fini(&thread->syscalls);
	vector_fini(&thread->syscall_spans);
	histogram_fini(&thread->wakeup_latency);
	vector_fini(&thread->worst_wakeups);
	vector_fini(&thread->stretches);
	series_fini(&thread->pages);
	free(thread);
}

static void cpu_free(struct trace_cpu *cpu)
{
	if (!cpu)
		return;
	map_fini(&cpu->thread_times);
	vector_fini(&cpu->slices);
	vector_fini(&cpu->interrupt_slices);
	map_fini(&cpu->khz_times);
	series_fini(&cpu->frequency);
	free(cpu);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	requests_forget(timeline);
	lives_fini(&timeline->lives);
	vector_for_each(thread, &timeline->threads)
		thread_free(*thread);
	vector_for_each(cpu, &timeline->cpus)
		cpu_free(*cpu);
	vector_for_each(disk, &timeline->disks) {
		series_fini(&disk->bytes);
		series_fini(&disk->depths);
		histogram_fini(&disk->latency);
		histogram_fini(&disk->queueing);
	}
	vector_for_each(track, &timeline->call_tracks)
		vector_fini(&track->calls);
	vector_fini(&timeline->window);
	vector_fini(&timeline->event_counts);
	vector_fini(&timeline->gaps);
	vector_fini(&timeline->threads);
	vector_fini(&timeline->cpus);
	vector_fini(&timeline->interrupts);
	vector_fini(&timeline->disks);
	vector_fini(&timeline->disk_entries);
	vector_fini(&timeline->call_tracks);
	map_fini(&timeline->thread_event_counts);
	map_fini(&timeline->thread_index);
	map_fini(&timeline->interrupt_index);
	map_fini(&timeline->syscall_index);
	map_fini(&timeline->exec_numbers);
	map_fini(&timeline->disk_index);
	map_fini(&timeline->call_track_index);
	free(timeline->arch);
	free(timeline->host);
	free(timeline->continued_note);
	free(timeline->kernel);
	free(timeline);
}

struct trace_thread *timeline_add_thread(struct timeline *timeline, uint32_t tid)
{
	struct trace_thread *thread = xcalloc(1, sizeof *thread);

	thread->index = (uint32_t)timeline->threads.count;
	thread->tid = tid;
	thread->cpu = CPU_UNKNOWN;
	thread->since = timeline->first;
	vector_push(&timeline->threads, thread);
	map_set_pointer(&timeline->thread_index, tid, thread);
	return thread;
}

struct trace_thread *timeline_thread(struct timeline *timeline, struct trace_task task)
{
	struct trace_thread *thread = map_get_pointer(&timeline->thread_index, task.tid);

	if (UNLIKELY(!thread))
		thread = timeline_add_thread(timeline, task.tid);
	if (task.comm) {
		thread->comm = task.comm;
		thread->has_own_name = true;
	}
	return thread;
}

struct trace_cpu *timeline_cpu(struct timeline *timeline, uint32_t number)
{
	if (LIKELY(number < timeline->cpus.count && timeline->cpus.items[number]))
		return timeline->cpus.items[number];
	if (number >= TRACE_CPU_LIMIT)
		return NULL;

	struct trace_cpu *cpu = xcalloc(1, sizeof *cpu);

	cpu->number = number;
	cpu->is_selected = timeline_selects_cpu(timeline, number);
	vector_extend_to(&timeline->cpus, number + 1);
	timeline->cpus.items[number] = cpu;
	return cpu;
}

bool timeline_has_events(const struct timeline *timeline)
{
	return timeline && timeline->has_events;
}

bool timeline_wants_samples(const struct timeline *timeline)
{
	return timeline->keeps_lives;
}

bool timeline_has_process_tree(const struct timeline *timeline)
{
	return timeline && timeline->lives.has_steps && timeline->lives.all.count > 1 &&
	       !timeline->lives.has_several_hosts;
}

bool timeline_is_drawn(const struct timeline *timeline)
{
	return timeline && timeline->keeps_all;
}

bool timeline_needs_each_call(const struct timeline *timeline)
{
	return timeline && (timeline->options->analysis || timeline->filters_threads ||
			    timeline->options->filter->cpus.count);
}
