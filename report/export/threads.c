#include "report/export/threads.h"

#include "base/map.h"
#include "report/profile/measure.h"

void timed_threads_fini(struct timed_threads *threads)
{
	vector_for_each(thread, &threads->list)
		vector_fini(&thread->samples);
	vector_fini(&threads->list);
}

/* How long one unit of value is drawn, for an event that does not count time. */
static double time_per_value(const struct profile *profile, const struct timed_threads *threads)
{
	const struct profile_event *event = &profile->events.items[0];
	const uint64_t elapsed = profile->facts.last_time - profile->facts.first_time;
	const double sampled =
		(double)MAX(event->total.value - profile_value_with(event, ENTRY_NOT_SAMPLED), 1);
	double busiest = 1;

	if (!elapsed)
		return NS_PER_MS * (double)event->total.samples / sampled;
	vector_for_each(thread, &threads->list) {
		double value = 0;

		vector_for_each(sample, &thread->samples)
			value += (double)sample->weight.value;
		busiest = MAX(busiest, value);
	}
	if (event->counter.frequency)
		return MIN((double)elapsed / busiest,
			   (double)NS_PER_SECOND / event->counter.frequency *
				   (double)event->total.samples / sampled);
	return (double)elapsed / busiest;
}

static int compare_samples(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->path, b->path);
}

/* A timer's jitter would leave a crack or an overlap at every sample, so near ones are joined. */
static void lay_out(struct timed_thread *thread, const struct profile_event *event, double scale)
{
	uint64_t end = 0;

	vector_sort(&thread->samples, compare_samples);
	vector_for_each(sample, &thread->samples) {
		const uint64_t value = sample->weight.value;

		sample->length = profile_measures_time(event)
					 ? value
					 : (uint64_t)((double)value * scale + 0.5);
		if (end && sample->start < end + (measure_is_stretch(event) ? 0 : sample->length))
			sample->start = end;
		end = sample->start + sample->length;
	}
}

/* A thread keeps its number under its last name, and its process under every name. */
static void number_threads(struct timed_threads *threads)
{
	CLEANUP(map_fini) struct map names = { 0 };
	CLEANUP(map_fini) struct map holders = { 0 };
	uint32_t spare = FIRST_MADE_UP_ID;

	vector_for_each(timed, &threads->list)
		map_set_pointer(&holders, timed->thread->tid, timed->thread);
	vector_for_each(timed, &threads->list) {
		const struct thread *thread = timed->thread;
		const struct thread *holder = map_get_pointer(&holders, thread->tid);

		timed->tid = thread->tid && thread == holder ? thread->tid : spare++;
		timed->pid =
			thread->pid && thread->pid != TASK_NOT_GIVEN && thread->host == holder->host
				? thread->pid
				: timed->tid;
		if (timed->pid == timed->tid || !map_get(&names, timed->pid))
			map_set_pointer(&names, timed->pid, thread->comm);
	}
	vector_for_each(timed, &threads->list)
		timed->process = map_get_pointer(&names, timed->pid);
}

static void add_sample(struct timed_threads *threads, uint32_t *places,
		       const struct profile *profile, const struct entry *entry, uint64_t time,
		       struct weight weight)
{
	uint32_t *place = &places[entry->thread];

	if (!*place) {
		vector_push(&threads->list,
			    (struct timed_thread){ profile_thread(profile, entry->thread) });
		*place = (uint32_t)threads->list.count;
	}
	vector_push(&threads->list.items[*place - 1].samples,
		    (struct timed_sample){ .start = time, .weight = weight, .path = entry->path });
}

void timed_threads_init(struct timed_threads *threads, const struct profile *profile)
{
	const struct profile_event *event = &profile->events.items[0];
	AUTO_FREE uint32_t *places = xcalloc(profile->threads.count, sizeof *places);
	uint64_t length = 0;
	double scale;

	*threads = (struct timed_threads){ .start = UINT64_MAX };
	vector_for_each(moment, &profile->moments)
		if (!moment->event &&
		    !(event->entries.items[moment->entry].flags & ENTRY_NOT_SAMPLED))
			add_sample(threads, places, profile, &event->entries.items[moment->entry],
				   measure_moment_start(event, moment),
				   (struct weight){ moment->samples, moment->value });
	scale = time_per_value(profile, threads);
	vector_for_each(thread, &threads->list) {
		lay_out(thread, event, scale);
		threads->start = MIN(threads->start, thread->samples.items[0].start);
		vector_for_each(sample, &thread->samples)
			length += sample->length;
	}
	threads->interval = MAX(length / MAX(event->total.samples, 1), 1);
	number_threads(threads);
}
