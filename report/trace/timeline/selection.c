/* The timeline's filters and gaps. */
#include "base/text.h"
#include "report/trace/timeline/timeline.h"

uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	return range_list_overlap(&timeline->window, start, end);
}

struct number_range timeline_selected_extent(const struct timeline *timeline)
{
	struct number_range extent = { timeline->first, timeline->now };

	if (timeline->window.count) {
		extent.first = MIN(MAX(extent.first, timeline->window.items[0].first), extent.last);
		extent.last =
			MAX(MIN(extent.last, vector_last(&timeline->window).last), extent.first);
	}
	return extent;
}

bool timeline_selects_time(const struct timeline *timeline, uint64_t time)
{
	return range_list_passes(&timeline->window, time);
}

bool timeline_selects_part(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	return start < end ? timeline_overlap(timeline, start, end) > 0
			   : timeline_selects_time(timeline, start);
}

void timeline_set_level(const struct timeline *timeline, struct series *levels, uint64_t level)
{
	const range_list *window = &timeline->window;
	struct series_point point = { .time = timeline->now, .values = { level } };

	if (window->count) {
		if (point.time > vector_last(window).last)
			return;
		/* A series keeps only the last point of one time. */
		point.time = MAX(point.time, window->items[0].first);
	}
	series_set(levels, point);
}

bool timeline_selects_cpu(const struct timeline *timeline, uint32_t cpu)
{
	return range_list_passes(&timeline->options->filter->cpus, cpu);
}

/* With no TGID in the trace, only a process's main thread can be told. */
bool timeline_selects_thread(const struct timeline *timeline, const struct trace_thread *thread)
{
	const struct filter_options *filter = timeline->options->filter;

	if (!range_list_passes(&filter->tids, thread->tid) ||
	    !range_list_passes(&filter->pids, thread->pid ? thread->pid : thread->tid))
		return false;
	vector_for_each(comm, &filter->comms)
		if (text_equal(*comm, timeline_thread_name(timeline, thread)))
			return true;
	return !filter->comms.count;
}

uint64_t timeline_known_until(const struct timeline *timeline, uint64_t start)
{
	const struct number_range *gaps = timeline->gaps.items;
	size_t low = 0, high = timeline->gaps.count;

	if (LIKELY(!high || gaps[high - 1].last <= start))
		return timeline->now;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (gaps[middle].last <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return MIN(MAX(start, gaps[low].first), timeline->now);
}

const char *timeline_thread_name(const struct timeline *timeline, const struct trace_thread *thread)
{
	if (!thread->tid)
		return "<idle>";
	return thread->comm ? catalog_text(timeline->catalog, thread->comm) : "<unknown>";
}
