#include "report/load/heap_tracker.h"

#include "base/text.h"
#include "libsample/event_queue.h"
#include "libsample/facts.h"
#include "report/profile/heap_history.h"

/*
 * The instants whose heap is kept. Marking one only starts a new generation, and a site copies its
 * amount when it next changes, so a peak that rises with every block costs nothing.
 */
enum mark {
	MARK_END, /* of --time */
	MARK_PEAK,
	MARK_COUNT,
};

struct amount {
	uint64_t samples;
	uint64_t bytes;
	uint64_t blocks;
	uint64_t block_variance;
};

struct site_key {
	struct task task;
	uint32_t process;
	stack_id stack;
	uint32_t end;
};

struct site {
	struct amount now;
	struct amount marked[MARK_COUNT];
	uint64_t generations[MARK_COUNT]; /* in which it last changed */
	uint64_t time;			  /* of its last allocation, by which JIT code is named */
};

struct block {
	uint64_t bytes;
	uint64_t blocks;
	uint32_t site; /* of one that is free: the next such, plus 1 */
};

struct process {
	struct map blocks; /* by number: the index plus 1 */
	uint64_t bytes;
	uint64_t resident;
	bool has_ended;
	bool is_replaced;
	uint64_t generations[MARK_COUNT]; /* in which it ended */
};

struct recording {
	struct map by_pid; /* the index plus 1 */
	VECTOR(struct process) processes;
	struct key_set site_keys;
	VECTOR(struct site) sites;
	VECTOR(struct block) blocks;
	uint32_t free_block; /* plus 1 */
	uint32_t last_site;
	uint64_t generations[MARK_COUNT];
	bool is_past_end;
	struct heap_history *history; /* while the event is within --time; or NULL */
	string_id host;
	uint64_t first_time;

	/* Of the processes that are running, unless the name says otherwise. */
	uint64_t bytes;
	uint64_t resident;
	uint64_t exited_resident;
	uint64_t end_resident;
	uint64_t most_resident;
	uint64_t peak_bytes;
	uint64_t peak_time;
};

struct heap_tracker {
	struct source source;
	struct profile *profile;
	struct event_queue results;
	size_t given;
	bool counts_blocks;
	counter_id block_counter;
	uint64_t wall_clock; /* tells recordings apart */
	string_id host;
	struct recording recording;
};

static counter_id intern_counter(const struct heap_tracker *tracker, const char *name)
{
	struct catalog *catalog = tracker->profile->catalog;
	AUTO_FREE char *full =
		xasprintf("%s%s", name, tracker->counts_blocks ? HEAP_BLOCKS_SUFFIX : "");
	uint32_t kind = 0;

	while (event_kinds[kind].unit != (tracker->counts_blocks ? UNIT_BLOCKS : UNIT_BYTES))
		kind++;
	return catalog_intern_counter(catalog,
				      &(struct counter){ .name = catalog_intern_text(catalog, full),
							 .kind = kind,
							 .call_graph = CALL_GRAPH_AUTO });
}

static struct amount amount_of(uint64_t bytes, uint64_t blocks)
{
	return (struct amount){ 1, bytes, blocks, blocks * (blocks - 1) };
}

static void set_weights(const struct heap_tracker *tracker, struct sample *sample,
			struct amount amount)
{
	sample->count = amount.samples;
	sample->period = tracker->counts_blocks ? amount.blocks : amount.bytes;
	sample->calls = tracker->counts_blocks ? amount.block_variance : amount.blocks;
}

static struct amount *change_site(struct recording *recording, uint32_t index)
{
	struct site *site = &recording->sites.items[index];

	for (enum mark mark = 0; mark < MARK_COUNT; mark++)
		if (site->generations[mark] != recording->generations[mark]) {
			site->generations[mark] = recording->generations[mark];
			site->marked[mark] = site->now;
		}
	return &site->now;
}

static void end_process(struct recording *recording, struct process *process)
{
	if (process->has_ended)
		return;
	process->has_ended = true;
	memcpy(process->generations, recording->generations, sizeof process->generations);
	recording->bytes -= process->bytes;
	recording->resident -= process->resident;
	recording->exited_resident += process->is_replaced ? 0 : process->resident;
}

static struct process *start_process(struct recording *recording, uint32_t pid)
{
	const uint64_t old = map_get(&recording->by_pid, pid);

	if (old)
		end_process(recording, &recording->processes.items[old - 1]);
	vector_push(&recording->processes, (struct process){ 0 });
	map_set(&recording->by_pid, pid, recording->processes.count);
	return &vector_last(&recording->processes);
}

static struct process *find_process(struct heap_tracker *tracker, uint32_t pid)
{
	const uint64_t number = map_get(&tracker->recording.by_pid, pid);

	if (number)
		return &tracker->recording.processes.items[number - 1];
	tracker->profile->facts.heap.lacks_start = true;
	return start_process(&tracker->recording, pid);
}

static uint32_t find_site(struct recording *recording, const struct site_key *key)
{
	if (!recording->sites.count ||
	    memcmp(key_set_at(&recording->site_keys, recording->last_site, sizeof *key), key,
		   sizeof *key) != 0)
		recording->last_site = key_set_intern(&recording->site_keys, key, sizeof *key);
	vector_extend_to(&recording->sites, (size_t)recording->last_site + 1);
	return recording->last_site;
}

/* `bytes` is 0 for the whole block. */
static void release(struct recording *recording, struct process *process, uint64_t number,
		    uint64_t bytes)
{
	const uint32_t place = (uint32_t)map_get(&process->blocks, number);

	if (!place)
		return;

	struct block *block = &recording->blocks.items[place - 1];
	struct amount *amount = change_site(recording, block->site);

	bytes = bytes ? MIN(bytes, block->bytes) : block->bytes;
	block->bytes -= bytes;
	amount->bytes -= bytes;
	if (recording->history)
		heap_history_change(recording->history, block->site, -bytes);
	process->bytes -= bytes;
	recording->bytes -= process->has_ended ? 0 : bytes;
	if (block->bytes)
		return;
	amount->samples--;
	amount->blocks -= block->blocks;
	amount->block_variance -= amount_of(0, block->blocks).block_variance;
	map_set(&process->blocks, number, 0);
	block->site = recording->free_block;
	recording->free_block = place;
}

static void allocate(struct heap_tracker *tracker, const struct event *event)
{
	struct recording *recording = &tracker->recording;
	const struct sample *sample = &event->sample;
	struct process *process = find_process(tracker, event->task.pid);
	const uint32_t site = find_site(
		recording,
		&(struct site_key){ .task = event->task,
				    .process = (uint32_t)(process - recording->processes.items),
				    .stack = sample->stack,
				    .end = sample->end });

	release(recording, process, sample->block, 0);

	const uint32_t place = recording->free_block ?: (uint32_t)recording->blocks.count + 1;
	struct amount *amount = change_site(recording, site);

	vector_extend_to(&recording->blocks, place);
	recording->free_block = recording->blocks.items[place - 1].site;
	recording->blocks.items[place - 1] =
		(struct block){ .bytes = sample->period, .blocks = sample->calls, .site = site };
	map_set(&process->blocks, sample->block, place);
	recording->sites.items[site].time = event->time;
	if (recording->history)
		heap_history_change(recording->history, site, sample->period);
	amount->samples++;
	amount->bytes += sample->period;
	amount->blocks += sample->calls;
	amount->block_variance += amount_of(0, sample->calls).block_variance;
	process->bytes += sample->period;
	recording->bytes += process->has_ended ? 0 : sample->period;
}

static void apply(struct heap_tracker *tracker, const struct event *event, bool has_times)
{
	struct recording *recording = &tracker->recording;
	const struct heap_change *change = &event->heap;
	struct process *process = change->kind == HEAP_START
					  ? start_process(recording, event->task.pid)
					  : find_process(tracker, event->task.pid);

	if (change->kind == HEAP_RELEASE) {
		release(recording, process, change->block, change->bytes);
	} else if (change->kind == HEAP_EXIT || change->kind == HEAP_EXEC) {
		process->is_replaced = change->kind == HEAP_EXEC;
		end_process(recording, process);
	} else if (change->kind == HEAP_RESIDENT && !process->has_ended) {
		recording->resident += change->bytes - process->resident;
		process->resident = change->bytes;
	} else if (change->kind == HEAP_MOST_RESIDENT && !has_times) {
		recording->most_resident = MAX(recording->most_resident, change->bytes);
	}
}

static void watch_peak(struct recording *recording, uint64_t time)
{
	recording->most_resident = MAX(recording->most_resident, recording->resident);
	if (recording->bytes <= recording->peak_bytes)
		return;
	recording->peak_bytes = recording->bytes;
	recording->peak_time = time;
	recording->generations[MARK_PEAK]++;
}

static void follow(struct heap_tracker *tracker, const struct event *event, const range_list *times)
{
	struct recording *recording = &tracker->recording;
	const bool is_past_end = times->count && event->time > vector_last(times).last;
	const bool is_inside = range_list_passes(times, event->time);

	if (!recording->processes.count) {
		recording->host = tracker->host;
		recording->first_time = event->time;
	}
	if (is_past_end && !recording->is_past_end) {
		if (recording->processes.count)
			watch_peak(recording, vector_last(times).last);
		recording->generations[MARK_END]++;
		recording->end_resident = recording->resident;
	}
	recording->is_past_end = is_past_end;
	recording->history = is_inside ? tracker->profile->heap_history : NULL;
	if (recording->history)
		heap_history_advance(recording->history, event->time);
	if (is_inside)
		watch_peak(recording, event->time);
	if (event->kind == EVENT_SAMPLE)
		allocate(tracker, event);
	else
		apply(tracker, event, times->count);
	if (is_inside)
		watch_peak(recording, event->time);
	if (recording->history)
		heap_history_note(recording->history, recording->bytes, recording->resident);
}

/* At the very end, each process counts with what it held as it exited. */
static struct amount amount_at(const struct recording *recording, uint32_t index, enum mark mark)
{
	const struct site_key *key = key_set_at(&recording->site_keys, index, sizeof *key);
	const struct process *process = &recording->processes.items[key->process];
	const struct site *site = &recording->sites.items[index];
	const uint64_t generation = recording->generations[mark];

	if (mark == MARK_END && !recording->is_past_end)
		return process->is_replaced ? (struct amount){ 0 } : site->now;
	if (process->has_ended && process->generations[mark] < generation)
		return (struct amount){ 0 };
	return site->generations[mark] == generation ? site->marked[mark] : site->now;
}

static void queue_sample(struct heap_tracker *tracker, counter_id counter, uint32_t site,
			 uint64_t time, struct amount amount)
{
	const struct site_key *key = key_set_at(&tracker->recording.site_keys, site, sizeof *key);
	struct event *event = event_queue_add(&tracker->results, EVENT_SAMPLE, key->task);

	event->time = time;
	event->sample = (struct sample){
		.counter = counter,
		.stack = key->stack ?: catalog_push_frame(tracker->results.catalog, 0, 0),
		.end = key->end,
	};
	set_weights(tracker, &event->sample, amount);
}

static void queue_samples(struct heap_tracker *tracker, enum mark mark, const char *name)
{
	const struct recording *recording = &tracker->recording;
	const counter_id counter = intern_counter(tracker, name);

	for (uint32_t site = 0; site < recording->sites.count; site++) {
		const struct amount amount = amount_at(recording, site, mark);

		if (amount.samples)
			queue_sample(tracker, counter, site, recording->sites.items[site].time,
				     amount);
	}
}

/* Weights have no sign, so growth is two events. */
static void queue_growth(struct heap_tracker *tracker, const struct heap_history *history)
{
	const counter_id grown = intern_counter(tracker, HEAP_GROWN_NAME);
	const counter_id shrunk = intern_counter(tracker, HEAP_SHRUNK_NAME);
	struct heap_growth growth;

	for (size_t position = 0; heap_history_next_growth(history, &position, &growth);)
		queue_sample(tracker, growth.has_shrunk ? shrunk : grown, growth.site, growth.time,
			     amount_of(growth.bytes, 0));
}

static void recording_fini(struct recording *recording)
{
	vector_for_each(process, &recording->processes)
		map_fini(&process->blocks);
	vector_fini(&recording->processes);
	map_fini(&recording->by_pid);
	key_set_fini(&recording->site_keys);
	vector_fini(&recording->sites);
	vector_fini(&recording->blocks);
	*recording = (struct recording){ 0 };
}

/* Recordings have clocks of their own, so only a lone one has a history. */
static void end_recording(struct heap_tracker *tracker, bool is_only)
{
	struct recording *recording = &tracker->recording;
	struct heap_facts *facts = &tracker->profile->facts.heap;

	if (!recording->processes.count)
		return;
	event_queue_add_text(&tracker->results, FACT_HOST,
			     catalog_text(tracker->results.catalog, recording->host));
	queue_samples(tracker, MARK_END, HEAP_LIVE_NAME);
	queue_samples(tracker, MARK_PEAK, HEAP_PEAK_NAME);
	if (tracker->profile->heap_history && is_only && !tracker->counts_blocks)
		queue_growth(tracker, tracker->profile->heap_history);
	else
		heap_history_drop(&tracker->profile->heap_history);
	facts->end_resident += recording->is_past_end
				       ? recording->end_resident
				       : recording->resident + recording->exited_resident;
	facts->most_resident += recording->most_resident;
	facts->peak_bytes += recording->peak_bytes;
	facts->peak_after = recording->peak_time - MIN(recording->peak_time, recording->first_time);
	for (uint32_t index = 0; index < recording->sites.count; index++)
		facts->end_bytes += amount_at(recording, index, MARK_END).bytes;
	recording_fini(recording);
}

static void take_fact(struct heap_tracker *tracker, const struct fact *fact)
{
	struct heap_facts *facts = &tracker->profile->facts.heap;

	if (text_equal(fact->key, FACT_HOST) && fact->text) {
		tracker->host = catalog_intern_text(tracker->results.catalog, fact->text);
	} else if (text_equal(fact->key, FACT_WALL_CLOCK) && fact->number != tracker->wall_clock) {
		tracker->wall_clock = fact->number;
		end_recording(tracker, false);
	} else if (text_equal(fact->key, FACT_HEAP_INTERVAL)) {
		facts->interval = MAX(facts->interval, fact->number);
		/* An empty heap is an answer too. */
		tracker->block_counter = intern_counter(tracker, HEAP_ALLOC_NAME);
		intern_counter(tracker, HEAP_LIVE_NAME);
		intern_counter(tracker, HEAP_PEAK_NAME);
	}
}

void heap_tracker_add(struct heap_tracker *tracker, struct event *event, const range_list *times)
{
	struct sample *sample = &event->sample;

	if (event->kind == EVENT_FACT) {
		take_fact(tracker, &event->fact);
	} else if (event->kind == EVENT_HEAP) {
		follow(tracker, event, times);
	} else if (event->kind == EVENT_SAMPLE && sample->block) {
		follow(tracker, event, times);
		if (tracker->counts_blocks && tracker->block_counter) {
			sample->counter = tracker->block_counter;
			set_weights(tracker, sample, amount_of(sample->period, sample->calls));
		}
	}
}

static enum pull give_result(struct source *source, struct event *event, struct error *error)
{
	struct heap_tracker *tracker = (struct heap_tracker *)source;

	(void)error;
	if (tracker->given == tracker->results.events.count)
		return PULL_END;
	*event = tracker->results.events.items[tracker->given++];
	return PULL_EVENT;
}

struct source *heap_tracker_finish(struct heap_tracker *tracker)
{
	end_recording(tracker, true);
	return &tracker->source;
}

struct heap_tracker *heap_tracker_new(struct profile *profile, const char *choice)
{
	struct heap_tracker *tracker = xmalloc(sizeof *tracker);

	*tracker = (struct heap_tracker){
		.source.next = give_result,
		.profile = profile,
		.results.catalog = profile->catalog,
		.counts_blocks = choice && text_ends_with(choice, HEAP_BLOCKS_SUFFIX),
	};
	return tracker;
}

void heap_tracker_free(struct heap_tracker *tracker)
{
	if (!tracker)
		return;
	recording_fini(&tracker->recording);
	event_queue_fini(&tracker->results);
	free(tracker);
}
