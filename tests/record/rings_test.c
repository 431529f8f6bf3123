#include "base/file.h"
#include "record/perf/backlog.h"
#include "record/perf/pmu.h"
#include "tests/support/unit.h"

#include <unistd.h>

enum {
	RING_COUNT = 5,
	RING_SIZE = 1024,
	LONGEST_WORDS = 20,
};

static char **arguments;

struct made_ring {
	struct perf_event_mmap_page control;
	uint8_t data[RING_SIZE];
};

static void put_bytes(struct made_ring *ring, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		ring->data[ring->control.data_head++ % RING_SIZE] = ((const uint8_t *)bytes)[i];
}

/* A sample whose every word after the header is its time. False if there is no room. */
static bool put_sample(struct made_ring *ring, uint64_t time, size_t words)
{
	const struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, (uint16_t)(8 * words) };
	const uint64_t head = ring->control.data_head;

	if (head + header.size - ring->control.data_tail > RING_SIZE)
		return false;
	put_bytes(ring, &header, sizeof header);
	for (size_t i = 1; i < words; i++)
		put_bytes(ring, &time, sizeof time);
	return true;
}

TEST(records_come_whole_and_in_order_while_the_rings_are_written)
{
	static struct made_ring made[RING_COUNT];
	struct ring rings[RING_COUNT];
	struct catalog catalog;
	struct merge merge;
	uint64_t seed = 1, written = 0, taken = 0, word;

	catalog_init(&catalog);

	struct perf_decoder *decoder = perf_decoder_new(&catalog, ARCH_X86_64, false);

	perf_decoder_add_layout(decoder,
				&(struct record_layout){ .sample_type = PERF_SAMPLE_TIME });
	for (size_t i = 0; i < RING_COUNT; i++) {
		/* Near the point where a 32-bit count wraps. */
		made[i].control.data_head = made[i].control.data_tail = UINT32_MAX - 4095;
		rings[i] = (struct ring){ -1,		0,	   &made[i].control,
					  made[i].data, RING_SIZE, made[i].control.data_tail };
	}
	merge_init(&merge, rings, RING_COUNT, decoder);
	for (int round = 0; round < 2000; round++) {
		const uint64_t due = written;

		merge_begin_round(&merge);
		do {
			for (uint32_t count = random_below(&seed, 3); count--;)
				written += put_sample(&made[random_below(&seed, RING_COUNT)],
						      written + 1,
						      2 + random_below(&seed, LONGEST_WORDS));

			const struct ring *ring = merge_next(&merge);

			if (!ring)
				break;
			ring_read(ring, ring_header(ring).size - 8u, &word, 8);
			assert_int_equal(word, ++taken);
		} while (true);
		assert_int_equal(taken, due);
	}
	assert_true(taken > 10000);
	merge_fini(&merge);
	perf_decoder_free(decoder);
	catalog_fini(&catalog);
}

enum {
	X86_64_PERF_SP = 7,
	X86_64_PERF_IP = 8,
	DUMP_ROOM = 600,
};

/* Each byte of the dump is the low byte of its address. */
static void put_dump_sample(struct made_ring *ring, uint32_t pid, uint64_t sp, uint64_t filled)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t abi, sp, pc, room;
		uint8_t dump[DUMP_ROOM];
		uint64_t filled;
	} sample = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof sample },
		     pid,
		     pid,
		     PERF_SAMPLE_REGS_ABI_64,
		     sp,
		     1,
		     DUMP_ROOM,
		     .filled = filled };

	for (size_t i = 0; i < filled; i++)
		sample.dump[i] = (uint8_t)(sp + i);
	put_bytes(ring, &sample, sizeof sample);
}

static uint32_t take_dump_size(struct backlog *backlog, struct perf_decoder *decoder)
{
	struct backlog_record record;
	struct event event;

	assert_true(backlog_fill(backlog));
	assert_true(backlog_take(backlog, &record));
	assert_true(perf_decoder_feed(decoder, record.bytes, record.size));
	assert_true(perf_decoder_next(decoder, &event));

	const struct user_state *user = event.sample.user;

	assert_int_equal(record.dump_room, DUMP_ROOM);
	for (size_t i = 0; i < user->dump_size; i++)
		assert_int_equal(user->dump[i], (uint8_t)(user->dump_address + i));
	return user->dump_size;
}

TEST(a_dump_leaves_its_ring_without_what_lies_above_the_stack)
{
	static struct made_ring made;
	static struct backlog backlog;
	struct ring ring = { -1, 0, &made.control, made.data, RING_SIZE };
	CLEANUP(catalog_fini) struct catalog catalog;
	const uint32_t pid = (uint32_t)getpid();
	/* The kernel puts argc there, and then the arguments and the environment. */
	const uint64_t start = (uintptr_t)(arguments - 1);
	uint64_t seed = 1;

	catalog_init(&catalog);

	CLEANUP(perf_decoder_freep)
	struct perf_decoder *decoder = perf_decoder_new(&catalog, ARCH_X86_64, false);

	perf_decoder_add_layout(
		decoder,
		&(struct record_layout){
			.counter = catalog_intern_counter(
				&catalog,
				&(struct counter){ .name = catalog_intern_text(&catalog, "made") }),
			.sample_type =
				PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
			.sample_regs_user = 1 << X86_64_PERF_SP | 1 << X86_64_PERF_IP });
	backlog_init(&backlog, &ring, 1, decoder);
	/* Enough of them to wrap at every word. */
	for (int i = 0; i < 200; i++) {
		const uint32_t filled = 1 + random_below(&seed, DUMP_ROOM);

		put_dump_sample(&made, pid, start - 40, filled);
		assert_int_equal(take_dump_size(&backlog, decoder),
				 i < 16 ? filled : MIN(filled, 40 + 256));
		stack_starts_note_sample(&backlog.starts, pid);
	}
	put_dump_sample(&made, pid + STACK_START_SLOTS, start - 40, DUMP_ROOM);
	assert_int_equal(take_dump_size(&backlog, decoder), DUMP_ROOM);
	put_dump_sample(&made, pid, start + 8, DUMP_ROOM);
	assert_int_equal(take_dump_size(&backlog, decoder), DUMP_ROOM);
	/* Another thread's new name is no exec. */
	put_bytes(&made, &(struct perf_event_header){ PERF_RECORD_COMM, 0, 24 }, 8);
	put_bytes(&made, (uint32_t[]){ pid, pid + 1, 0, 0 }, 16);
	put_dump_sample(&made, pid, start - 40, DUMP_ROOM);
	assert_true(backlog_fill(&backlog) &&
		    backlog_take(&backlog, &(struct backlog_record){ 0 }));
	assert_int_equal(take_dump_size(&backlog, decoder), 40 + 256);
	/* An exec counts as soon as it leaves the ring, before it is decoded. */
	put_bytes(&made, &(struct perf_event_header){ PERF_RECORD_COMM, 0, 24 }, 8);
	put_bytes(&made, (uint32_t[]){ pid, pid, 0, 0 }, 16);
	put_dump_sample(&made, pid, start - 40, DUMP_ROOM);
	assert_true(backlog_fill(&backlog) &&
		    backlog_take(&backlog, &(struct backlog_record){ 0 }));
	assert_int_equal(take_dump_size(&backlog, decoder), DUMP_ROOM);
	backlog_fini(&backlog);
}

static void put_file(const char *path, const char *text)
{
	CLEANUP(file_fclosep) FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
}

TEST(each_kind_of_core_gets_its_own_pmu)
{
	static const char *const files[][2] = { { "big/cpus", "4-5\n" },
						{ "big/type", "9\n" },
						{ "little/cpus", "0-3\n" },
						{ "little/type", "8\n" } };
	CLEANUP(core_kinds_fini) core_kind_list kinds = { 0 };
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE, .config = 1 };
	struct perf_event_attr raw = { .type = PERF_TYPE_RAW, .config = 0x11 };
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE };
	char folder[] = "/tmp/pmus-XXXXXX";

	assert_true(mkdtemp(folder) && !chdir(folder) && !mkdir("big", 0700) &&
		    !mkdir("little", 0700));
	for (size_t i = 0; i < ARRAY_COUNT(files); i++)
		put_file(files[i][0], files[i][1]);
	core_kinds_find(folder, &kinds);
	for (size_t i = 0; i < ARRAY_COUNT(files); i++)
		unlink(files[i][0]);
	assert_true(!rmdir("big") && !rmdir("little") && !rmdir(folder));

	assert_true(core_kinds_aim(&kinds, 5, &cycles));
	assert_int_equal(cycles.config, 0x900000001);
	assert_true(core_kinds_aim(&kinds, 2, &raw));
	assert_int_equal(raw.type, 8);
	assert_false(core_kinds_aim(&kinds, 2, &timer));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_whole_and_in_order_while_the_rings_are_written),
		cmocka_unit_test(a_dump_leaves_its_ring_without_what_lies_above_the_stack),
		cmocka_unit_test(each_kind_of_core_gets_its_own_pmu),
	};

	(void)argc;
	arguments = argv;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
