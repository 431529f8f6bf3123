/*
 * usage: replay_rings COMMAND...
 * Captures the ring records of a command's first samples, and stops it. Then it plays them through
 * 64 rings, as 64 CPUs would write them, and prints how many samples one thread takes from ring to
 * encoded file in a second of its CPU time. The kernel's part, filling the rings, is not timed.
 */
#include "base/clock.h"
#include "image/store/store.h"
#include "record/perf/backlog.h"
#include "record/perf/choice.h"
#include "record/perf/plan.h"
#include "record/system/machine.h"
#include "record/target/command.h"
#include "unwind/stage.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
	CAPTURED_SAMPLES = 800,
	CAPTURE_RING_SIZE = 2 * 1024 * 1024,
	CPU_COUNT = 64,
	RING_SIZE = 1024 * 1024,
	SAMPLES_A_WAKE = 8,
	ROUNDS = 500,
	TIME_OFFSET = 24,
};

struct ring_record {
	const uint8_t *bytes;
	size_t size;
};

typedef VECTOR(struct ring_record) record_list;

struct replay {
	struct source source;
	struct perf_decoder *decoder;
	record_list side_records, samples;
	struct ring rings[CPU_COUNT];
	struct backlog backlog;
	uint64_t time;
};

static void require(bool success, const struct error *error)
{
	if (success)
		return;
	error_print(error);
	exit(1);
}

static void capture(struct replay *replay, struct ring_set *rings, const struct command *command)
{
	const struct ring *ring;
	struct merge merge;

	merge_init(&merge, rings->rings.items, rings->rings.count, replay->decoder);
	while (replay->samples.count < CAPTURED_SAMPLES && !command_has_ended(command)) {
		usleep(2000);
		for (merge_begin_round(&merge); (ring = merge_next(&merge));) {
			const struct perf_event_header header = ring_header(ring);
			record_list *list = header.type == PERF_RECORD_SAMPLE
						    ? &replay->samples
						    : &replay->side_records;
			uint8_t *bytes = xmalloc(header.size);

			ring_read(ring, 0, bytes, header.size);
			vector_push(list, (struct ring_record){ bytes, header.size });
		}
	}
	merge_fini(&merge);
}

static void put_bytes(const struct ring *ring, uint64_t position, const void *bytes, size_t size)
{
	const size_t offset = (size_t)(position % RING_SIZE), first = MIN(size, RING_SIZE - offset);

	memcpy((uint8_t *)ring->data + offset, bytes, first);
	memcpy((uint8_t *)ring->data, (const uint8_t *)bytes + first, size - first);
}

/* Like the kernel, it leaves the unfilled part of a dump untouched. */
static void put_sample(struct replay *replay, const struct ring *ring, struct ring_record record)
{
	const struct perf_gap gap =
		perf_decoder_find_gap(replay->decoder, record.bytes, record.size);
	const uint64_t head = ring->control->data_head;
	const size_t after = (size_t)gap.offset + gap.size;

	replay->time += NS_PER_MS / CPU_COUNT;
	put_bytes(ring, head, record.bytes, gap.offset);
	put_bytes(ring, head + after, record.bytes + after, record.size - after);
	put_bytes(ring, head + TIME_OFFSET, &replay->time, sizeof replay->time);
	ring->control->data_head += record.size;
}

/* Each CPU plays from another point, so neighbouring samples have unrelated stacks. */
static void fill_rings(struct replay *replay, size_t round)
{
	const record_list *samples = &replay->samples;

	for (size_t step = round * SAMPLES_A_WAKE; step < (round + 1) * SAMPLES_A_WAKE; step++)
		for (size_t cpu = 0; cpu < CPU_COUNT; cpu++)
			put_sample(replay, &replay->rings[cpu],
				   samples->items[(step + cpu * samples->count / CPU_COUNT) %
						  samples->count]);
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct replay *replay = (struct replay *)source;
	struct backlog_record record;

	(void)error;
	while (!perf_decoder_next(replay->decoder, event)) {
		if (replay->side_records.count) {
			replay->side_records.count--;
			record.bytes = replay->side_records.items->bytes;
			record.size = (uint16_t)replay->side_records.items++->size;
		} else if (!backlog_take(&replay->backlog, &record)) {
			backlog_fill(&replay->backlog);
			if (!backlog_take(&replay->backlog, &record))
				return PULL_WAIT;
		}
		perf_decoder_feed(replay->decoder, record.bytes, record.size);
	}
	return PULL_EVENT;
}

static void play(struct replay *replay, struct catalog *catalog)
{
	const struct unwind_options unwinding = { image_store_new_live(catalog), .recording = true,
						  .keep_dumps = true };
	struct source *stream = unwind_stage_new(&replay->source, catalog, &unwinding);
	uint64_t spent = 0, samples = 0, whole = 0, cut = 0;
	struct error error;
	struct event event;
	struct output *output =
		output_new(&(struct output_options){ .path = "replay.data" }, catalog, &error);

	require(output && output_begin(output, &error), &error);
	for (size_t cpu = 0; cpu < CPU_COUNT; cpu++)
		replay->rings[cpu] = (struct ring){ -1, (uint32_t)cpu,
						    xcalloc(1, sizeof(struct perf_event_mmap_page)),
						    xcalloc(1, RING_SIZE), RING_SIZE };
	backlog_init(&replay->backlog, replay->rings, CPU_COUNT, replay->decoder);
	replay->time = clock_now_ns();
	for (size_t round = 0; round < ROUNDS; round++) {
		fill_rings(replay, round);
		spent -= clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
		while (source_next(stream, &event, &error) == PULL_EVENT) {
			if (event.kind == EVENT_SAMPLE) {
				samples += event.sample.count;
				whole += event.sample.end == STACK_ROOT ? event.sample.period : 0;
				cut += stack_end_is_cut(event.sample.end) ? event.sample.period : 0;
			}
			output_add(output, &event);
		}
		output_poll(output);
		spent += clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	require(output_finish(output, &error), &error);
	printf("%.0f %.1f\n", (double)samples * 1e9 / (double)spent,
	       100 * (double)whole / (double)(whole + cut));
}

int main(int argc, char **argv)
{
	static struct replay replay = { .source.next = next };
	struct record_options options = { .timer = true, .call_graph = CALL_GRAPH_AUTO };
	struct catalog catalog;
	struct event_queue notes = { &catalog };
	struct perf_abilities abilities;
	request_list requests = { 0 };
	struct command command = { 0 };
	struct ring_set rings;
	id_list cpus = { 0 };
	struct error error = { "no command, or one that gave no samples" };

	catalog_init(&catalog);
	machine_list_cpus(&cpus);
	require(argc > 1 && command_fork(&command, (const char *const *)argv + 1, &error), &error);
	vector_push(&options.target.tasks, (uint32_t)command.pid);
	replay.decoder = perf_decoder_new(&catalog, machine_kernel_arch()->id, HOST_IS_BIG_ENDIAN);

	struct event_set events = { .target = &options.target,
				    .rings = &rings,
				    .decoder = replay.decoder };

	require(perf_abilities_find(&abilities, &error) &&
			choice_make(&options, &abilities, &notes, &requests, &error) &&
			ring_set_init(
				&rings, &cpus,
				(struct ring_wish){ CAPTURE_RING_SIZE, false, abilities.features },
				&error) &&
			plan_make(&events, &requests, &options, &abilities, &catalog, &error) &&
			event_set_open(&events, &error) && command_release(&command, &error),
		&error);
	capture(&replay, &rings, &command);
	require(replay.samples.count, &error);
	kill(command.pid, SIGSTOP);
	play(&replay, &catalog);
	kill(command.pid, SIGKILL);
	command_reap(&command);
	return 0;
}
