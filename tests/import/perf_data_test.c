/* perf.data as other machines and versions write it, which the perf at hand cannot. */
#include "base/text.h"
#include "import/open.h"
#include "import/perf/order.h"
#include "import/perf/stream.h"
#include "libsample/perf/abi.h"
#include "libsample/perf/decoder.h"
#include "tests/support/unit.h"

#include <config.h>
#include <inttypes.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#define KERNEL_PC UINT64_C(0xffffffff81000010)

enum {
	PID = 7,
	EVENT_ID = 33,
	BIT_SAMPLE_ID_ALL = 18,
	ATTRIBUTES_SIZE = 104,
	BASIC = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
	/* Every field that can stand before or between those that we read. */
	RICH = BASIC | SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
	       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW |
	       PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
};

struct file {
	bool big_endian;
	bool short_longs;
	bool piped;
	uint64_t sample_type;
	struct buffer bytes;
	size_t record_start;
	size_t records_start;
};

static void put_at(struct file *file, size_t offset, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		file->bytes.bytes[offset + i] =
			(uint8_t)(value >> 8 * (file->big_endian ? size - 1 - i : i));
}

static void put(struct file *file, uint64_t value, unsigned size)
{
	buffer_reserve(&file->bytes, size);
	put_at(file, file->bytes.size, value, size);
	file->bytes.size += size;
}

static void put_words(struct file *file, const uint64_t *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof *words; i++)
		put(file, words[i], sizeof *words);
}

#define PUT(file, ...)                                                                             \
	put_words(file, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static void put_text(struct file *file, const char *text)
{
	buffer_append_text(&file->bytes, text);
	for (size_t length = strlen(text); length < 16; length++)
		buffer_append_byte(&file->bytes, 0);
}

static void put_task(struct file *file)
{
	put(file, PID, 4);
	put(file, PID, 4);
}

static void begin_record(struct file *file, uint32_t type, uint16_t misc)
{
	file->record_start = file->bytes.size;
	put(file, type, 4);
	put(file, misc, 2);
	put(file, 0, 2);
}

static void end_record(struct file *file)
{
	put_at(file, file->record_start + 6, file->bytes.size - file->record_start, 2);
}

static void end_with_stamp(struct file *file, uint64_t time)
{
	put_task(file);
	PUT(file, time);
	if (file->sample_type == RICH)
		PUT(file, EVENT_ID, 0, 0, EVENT_ID);
	end_record(file);
}

static void put_attributes(struct file *file)
{
	const uint64_t flags = UINT64_C(1)
			       << (file->big_endian ? 63 - BIT_SAMPLE_ID_ALL : BIT_SAMPLE_ID_ALL);
	const uint64_t stack_and_pc = 1 << 13 | 1 << 15; /* on 32-bit ARM */

	put(file, PERF_TYPE_HARDWARE, 4);
	put(file, ATTRIBUTES_SIZE, 4);
	PUT(file, PERF_COUNT_HW_INSTRUCTIONS, 5, file->sample_type, READ_FORMAT_LOST, flags, 0, 0,
	    0, BRANCH_HARDWARE_INDEX | BRANCH_COUNTERS, stack_and_pc, 0, 0);
}

static void begin_file(struct file *file)
{
	PUT(file, 0x32454c4946524550, file->piped ? 16 : 104);
	if (file->piped) {
		begin_record(file, TOOL_ATTRIBUTES, 0);
		put_attributes(file);
		PUT(file, EVENT_ID);
		end_record(file);
		begin_record(file, TOOL_FEATURE, 0);
		PUT(file, 6);
		put(file, 16, 4);
		put_text(file, "armv7l");
		end_record(file);
	} else {
		const uint64_t host_and_arch = 1 << 3 | 1 << 6;

		PUT(file, ATTRIBUTES_SIZE + 16, 112, ATTRIBUTES_SIZE + 16, 232, 0, 0, 0);
		put(file, host_and_arch, file->short_longs ? 4 : 8);
		put(file, 0, file->short_longs ? 4 : 0);
		PUT(file, 0, 0, 0, EVENT_ID);
		put_attributes(file);
		PUT(file, 104, 8);
	}
	file->records_start = file->bytes.size;
}

static void end_file(struct file *file)
{
	const size_t end = file->bytes.size;

	if (file->piped)
		return;
	put_at(file, 48, end - file->records_start, 8);
	PUT(file, end + 32, 20, end + 52, 20);
	put(file, 16, 4);
	put_text(file, "board");
	put(file, 16, 4);
	put_text(file, "armv7l");
}

static void put_sample(struct file *file, uint64_t time, const uint64_t *chain, size_t size)
{
	const bool rich = file->sample_type == RICH;
	const bool in_kernel = chain[0] == (uint64_t)PERF_CONTEXT_KERNEL;

	begin_record(file, PERF_RECORD_SAMPLE,
		     in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	if (rich)
		PUT(file, EVENT_ID);
	PUT(file, chain[1]);
	put_task(file);
	PUT(file, time);
	if (rich)
		PUT(file, 0xdada, EVENT_ID, 0, 0, 5);
	PUT(file, size / sizeof *chain);
	put_words(file, chain, size);
	if (rich) {
		put(file, 4, 4);
		put(file, 0xbad, 4);
		PUT(file, 1, 0, 0xf0, 0x70, 0, 0xc0);
		PUT(file, PERF_SAMPLE_REGS_ABI_32, 0x7000, chain[1], 32);
		put_text(file, "stack");
		put_text(file, "never filled");
		PUT(file, 6);
	}
	end_record(file);
}

#define SAMPLE(file, time, ...)                                                                    \
	put_sample(file, time, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static void put_round(struct file *file)
{
	begin_record(file, TOOL_FINISHED_ROUND, 0);
	end_record(file);
}

/* The mapping comes from another CPU's ring, a round after the samples that need it. */
static void put_story(struct file *file)
{
	SAMPLE(file, 30, (uint64_t)PERF_CONTEXT_USER, 0x1030, 0x1100);
	put_round(file);
	begin_record(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER);
	put_task(file);
	PUT(file, 0x1000, 0x1000, 0);
	put_text(file, "/bin/tool");
	end_with_stamp(file, 10);
	SAMPLE(file, 20, (uint64_t)PERF_CONTEXT_USER, 0x1020);
	put_round(file);
}

static void describe_chain(struct buffer *text, struct chain chain)
{
	for (uint32_t i = 0; i < chain.count; i++)
		buffer_printf(text, " %" PRIx64, chain.addresses[i]);
}

static void describe(struct buffer *text, const struct catalog *catalog, const struct event *event)
{
	const struct sample *sample = &event->sample;

	if (event->kind == EVENT_SAMPLE) {
		buffer_printf(
			text, "%s*%" PRIu64,
			catalog_text(catalog, catalog_counter(catalog, sample->counter)->name),
			sample->period);
		describe_chain(text, sample->kernel_chain);
		describe_chain(text, sample->user_chain);
		if (sample->user)
			buffer_printf(text, " %s@%" PRIx64 "/%u", (const char *)sample->user->dump,
				      sample->user->dump_address, sample->user->dump_size);
	} else if (event->kind == EVENT_MAP) {
		buffer_printf(text, "%s at %" PRIx64, event->mapping.path, event->mapping.start);
	} else if (event->kind == EVENT_LOSS) {
		buffer_printf(text, "lost %" PRIu64, event->loss.count);
	} else if (event->kind == EVENT_WARNING) {
		buffer_append_text(text, "warning");
	} else if (event->kind == EVENT_FACT && text_equal(event->fact.key, "arch")) {
		buffer_append_text(text, event->fact.text);
	} else {
		return;
	}
	buffer_append_text(text, "; ");
}

/* The events as text, and then any error. The caller frees it. */
static char *read_events(const void *bytes, size_t size)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct buffer text = { 0 };
	enum pull pull = PULL_FAILED;
	uint64_t time = 0;
	struct error error;
	struct event event;

	catalog_init(&catalog);

	CLEANUP(source_freep)
	struct source *source = import_open_input(input_over(bytes, size, "f"), &catalog, &error);

	while (source && (pull = source_next(source, &event, &error)) == PULL_EVENT) {
		assert_true(event.time >= time);
		time = event.time;
		describe(&text, &catalog, &event);
	}
	if (pull == PULL_FAILED)
		buffer_printf(&text, "error: %s", error.cause);
	return buffer_text(&text);
}

static void assert_events(struct file *file, const char *expected)
{
	end_file(file);

	AUTO_FREE char *events = read_events(file->bytes.bytes, file->bytes.size);

	buffer_fini(&file->bytes);
	assert_string_equal(events, expected);
}

#define BASIC_STORY "arm; /bin/tool at 1000; instructions*5 1020; instructions*5 1030 1100; "

TEST(every_byte_order_word_size_and_layout_gives_the_same_events)
{
	for (unsigned choice = 0; choice < 16; choice++) {
		struct file file = { choice & 1, choice & 2, choice & 4,
				     choice & 8 ? RICH : BASIC };

		begin_file(&file);
		put_story(&file);
		assert_events(&file, choice & 8 ? "arm; /bin/tool at 1000; "
						  "instructions*5 1020 stack@7000/6; "
						  "instructions*5 1030 1100 stack@7000/6; "
						: BASIC_STORY);
	}
}

TEST(a_deferred_user_chain_joins_its_samples)
{
	struct file file = { .sample_type = BASIC };

	begin_file(&file);
	SAMPLE(&file, 1, (uint64_t)PERF_CONTEXT_KERNEL, KERNEL_PC, CONTEXT_USER_DEFERRED, 98);
	SAMPLE(&file, 2, (uint64_t)PERF_CONTEXT_KERNEL, KERNEL_PC + 1, CONTEXT_USER_DEFERRED, 99);
	begin_record(&file, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER);
	PUT(&file, 99, 2, 0x1020, 0x1100);
	end_with_stamp(&file, 3);
	SAMPLE(&file, 4, (uint64_t)PERF_CONTEXT_KERNEL, KERNEL_PC + 2, CONTEXT_USER_DEFERRED, 100);
	assert_events(&file, "arm; instructions*5 ffffffff81000010; "
			     "instructions*5 ffffffff81000011 1020 1100; "
			     "instructions*5 ffffffff81000012; ");
}

TEST(the_closing_total_of_losses_does_not_count_them_twice)
{
	struct file file = { .sample_type = BASIC };

	begin_file(&file);
	begin_record(&file, PERF_RECORD_LOST, 0);
	PUT(&file, EVENT_ID, 40);
	end_with_stamp(&file, 5);
	begin_record(&file, RECORD_LOST_SAMPLES, 0);
	PUT(&file, 42);
	end_with_stamp(&file, 0);
	assert_events(&file, "arm; lost 40; lost 2; ");
}

TEST(no_prefix_of_a_file_passes_in_silence)
{
	struct file file = { .sample_type = RICH };

	begin_file(&file);
	put_story(&file);
	end_file(&file);
	for (size_t size = 0; size < file.bytes.size; size++) {
		AUTO_FREE char *events = read_events(file.bytes.bytes, size);

		assert_true(strstr(events, "warning") || strstr(events, "error"));
	}
	buffer_fini(&file.bytes);
}

TEST(a_record_too_short_for_its_layout_is_reported)
{
	struct file file = { .sample_type = BASIC };

	begin_file(&file);
	begin_record(&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	PUT(&file, 0x1020, 0, 1, UINT64_MAX);
	end_record(&file);
	put_story(&file);
	assert_events(&file, BASIC_STORY "warning; ");
}

#ifdef HAVE_ZSTD
/* Replaces the records with compressed ones that each hold at most `step` packed bytes. */
static void compress_records(struct file *file, uint32_t type, size_t step)
{
	const size_t size = file->bytes.size - file->records_start;
	AUTO_FREE uint8_t *packed = xmalloc(ZSTD_compressBound(size));
	const size_t packed_size = ZSTD_compress(packed, ZSTD_compressBound(size),
						 file->bytes.bytes + file->records_start, size, 1);

	file->bytes.size = file->records_start;
	for (size_t at = 0; at < packed_size; at += step) {
		begin_record(file, type, 0);
		if (type == TOOL_COMPRESSED2)
			PUT(file, MIN(step, packed_size - at));
		buffer_append(&file->bytes, packed + at, MIN(step, packed_size - at));
		if (type == TOOL_COMPRESSED2)
			put(file, 0, 3);
		end_record(file);
	}
}

TEST(records_may_span_compressed_records_of_both_kinds)
{
	for (unsigned choice = 0; choice < 4; choice++) {
		struct file file = { .big_endian = choice & 1, .sample_type = BASIC };

		begin_file(&file);
		put_story(&file);
		compress_records(&file, choice & 2 ? TOOL_COMPRESSED2 : TOOL_COMPRESSED, 7);
		assert_events(&file, BASIC_STORY);
	}
}

TEST(a_compression_bomb_is_refused)
{
	struct file file = { .sample_type = BASIC };

	begin_file(&file);
	for (int i = 0; i < 1500 * 1000; i++)
		put_round(&file);
	compress_records(&file, TOOL_COMPRESSED, 60000);
	assert_events(&file, "arm; error: f unpacks to far more than any recording can");
}
#endif

TEST(ordering_is_by_time_and_then_by_arrival)
{
	CLEANUP(order_fini) struct order order = { 0 };
	uint64_t seed = 1, floor = 0, last[2] = { 0 }, added = 0, taken = 0;
	struct cursor record;

	for (int round = 300; round >= 0; round--) {
		for (uint32_t count = random_below(&seed, 40); count; count--) {
			const uint64_t words[2] = { floor + random_below(&seed, 30), ++added };

			order_add(&order, words[0], cursor_over(words, sizeof words),
				  (struct perf_gap){ 0 });
		}
		floor += random_below(&seed, 10);
		for (; order_take(&order, round ? floor : UINT64_MAX, &record); taken++) {
			uint64_t words[2];

			cursor_copy(&record, words, sizeof words);
			assert_true(words[0] > last[0] ||
				    (words[0] == last[0] && words[1] > last[1]));
			memcpy(last, words, sizeof last);
		}
	}
	assert_int_equal(taken, added);
	assert_int_equal(order_size(&order), 0);
}

/* As from `perf record -e '{a,b}:S'`, whose samples hold the totals of both counters. */
TEST(each_member_of_a_group_weighs_what_it_counted_since_the_last_sample)
{
	static const char *const names[] = { "a", "b" };
	static const uint64_t totals[][2] = { { 100, 7 }, { 250, 7 }, { 300, 27 } };
	CLEANUP(catalog_fini) struct catalog catalog;
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	catalog_init(&catalog);

	CLEANUP(perf_decoder_freep)
	struct perf_decoder *decoder = perf_decoder_new(&catalog, ARCH_ARM, false);

	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		const struct counter counter = { .name = catalog_intern_text(&catalog, names[i]) };
		const struct record_layout layout = {
			.counter = catalog_intern_counter(&catalog, &counter),
			.sample_type = SAMPLE_IDENTIFIER | PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		};

		perf_decoder_add_id(decoder, perf_decoder_add_layout(decoder, &layout),
				    EVENT_ID + i);
	}
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++) {
		struct file file = { 0 };

		begin_record(&file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
		PUT(&file, EVENT_ID, 2, totals[i][0], EVENT_ID, totals[i][1], EVENT_ID + 1);
		end_record(&file);
		assert_true(perf_decoder_feed(decoder, file.bytes.bytes, file.bytes.size));
		for (struct event event; perf_decoder_next(decoder, &event);)
			if (event.kind == EVENT_SAMPLE)
				buffer_printf(
					&text, "%s*%" PRIu64 " ",
					catalog_text(&catalog,
						     catalog_counter(&catalog, event.sample.counter)
							     ->name),
					event.sample.period);
		buffer_fini(&file.bytes);
	}
	assert_string_equal(buffer_text(&text), "a*100 b*7 a*150 a*50 b*20 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_order_word_size_and_layout_gives_the_same_events),
		cmocka_unit_test(a_deferred_user_chain_joins_its_samples),
		cmocka_unit_test(the_closing_total_of_losses_does_not_count_them_twice),
		cmocka_unit_test(no_prefix_of_a_file_passes_in_silence),
		cmocka_unit_test(a_record_too_short_for_its_layout_is_reported),
#ifdef HAVE_ZSTD
		cmocka_unit_test(records_may_span_compressed_records_of_both_kinds),
		cmocka_unit_test(a_compression_bomb_is_refused),
#endif
		cmocka_unit_test(ordering_is_by_time_and_then_by_arrival),
		cmocka_unit_test(
			each_member_of_a_group_weighs_what_it_counted_since_the_last_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
