/* Whatever events are written come back, and whatever is cut or damaged is never misread. */
#include "base/file.h"
#include "libsample/format.h"
#include "libsample/reader.h"
#include "libsample/table_writer.h"
#include "libsample/writer.h"
#include "tests/support/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

enum {
	THREADS = 70,
	DUMP_SIZE = 600
};

/* A recording, and the same events as lines of text that hold no ids. */
struct trial {
	struct catalog catalog;
	struct buffer file;
	struct buffer lines;
	uint64_t seed;
	uint64_t time;
	uint8_t dump[DUMP_SIZE];
};

struct outcome {
	struct buffer lines;
	struct buffer warning;
	uint32_t symbols;
	uint32_t frames;
	bool failed;
	struct error error;
};

static void trial_fini(struct trial *trial)
{
	catalog_fini(&trial->catalog);
	buffer_fini(&trial->file);
	buffer_fini(&trial->lines);
}

static void outcome_fini(struct outcome *outcome)
{
	buffer_fini(&outcome->lines);
	buffer_fini(&outcome->warning);
}

static uint64_t digest(const void *bytes, size_t size)
{
	return crc32(0, bytes, (uInt)size);
}

static void describe_stack(const struct catalog *catalog, stack_id id, struct buffer *out)
{
	for (; id; id = catalog_stack(catalog, id)->callers) {
		const struct frame *frame =
			catalog_frame(catalog, catalog_stack(catalog, id)->frame);
		const struct image *image = catalog_image(catalog, frame->image);

		buffer_printf(out, " %s:%s:%u+%" PRIx64 "/%u/%u",
			      catalog_text(catalog, image->path),
			      catalog_text(catalog, image->build_id), image->kind, frame->offset,
			      frame->method, frame->flags);
		for (place_id at = frame->place; at; at = catalog_place(catalog, at)->inlined_into)
			buffer_printf(out, "<%s:%u",
				      catalog_text(catalog, catalog_place(catalog, at)->function),
				      catalog_place(catalog, at)->line);
	}
}

static void describe_user(const struct sample *sample, struct buffer *out)
{
	const struct user_state *user = sample->user;

	buffer_printf(out, " user %u %d %u %" PRIx64 " %u %u %" PRIx64 " %" PRIx64, user->arch,
		      user->pc_is_return, user->inner_frames, user->dump_address, user->dump_size,
		      user->dump_asked, digest(user->dump, user->dump_size),
		      digest(sample->user_chain.addresses, sample->user_chain.count * 8u));
	if (user->registers.vector_length)
		buffer_printf(out, " vectors=%u", user->registers.vector_length);
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (registers_has(&user->registers, i))
			buffer_printf(out, " r%u=%" PRIx64, i, user->registers.value[i]);
}

static void describe(const struct catalog *catalog, const struct event *event, struct buffer *out)
{
	const struct sample *sample = &event->sample;

	buffer_printf(out, "%u %" PRIu64 " %u %u/%u %s:", event->kind, event->time, event->cpu,
		      event->task.pid, event->task.tid, catalog_text(catalog, event->task.comm));
	if (event->task.user)
		buffer_printf(out, "as %s:", catalog_text(catalog, event->task.user));
	if (event->kind == EVENT_FACT)
		buffer_printf(out, "%s %s %" PRIu64, event->fact.key, event->fact.text,
			      event->fact.number);
	if (event->kind == EVENT_LOSS)
		buffer_printf(out, "%u %" PRIu64, event->loss.cause, event->loss.count);
	if (event->kind == EVENT_MAP)
		buffer_printf(out, "%s %" PRIx64 " %" PRIx64 " %" PRIx64, event->mapping.path,
			      event->mapping.start, event->mapping.length, event->mapping.offset);
	if (event->kind == EVENT_SAMPLE) {
		buffer_printf(
			out, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %u %u %" PRIx64,
			catalog_text(catalog, catalog_counter(catalog, sample->counter)->name),
			sample->count, sample->period, sample->calls, sample->end,
			sample->stitched_frames, digest(sample->payload, sample->payload_size));
		describe_stack(catalog, sample->stack, out);
		if (sample->user)
			describe_user(sample, out);
	}
	buffer_append_byte(out, '\n');
}

static uint32_t pick(struct trial *trial, uint32_t limit)
{
	return random_below(&trial->seed, limit);
}

static string_id pick_name(struct trial *trial, const char *stem, uint32_t limit)
{
	char name[32];

	snprintf(name, sizeof name, "%s%u", stem, pick(trial, limit));
	return catalog_intern_text(&trial->catalog, name);
}

static image_id pick_image(struct trial *trial)
{
	struct image image = { .kind = IMAGE_FILE, .path = pick_name(trial, "/lib/", 3) };

	image.build_id = pick_name(trial, "abc", 2);
	return catalog_intern_image(&trial->catalog, &image);
}

static stack_id pick_stack(struct trial *trial)
{
	stack_id stack = 0;

	for (uint32_t depth = 1 + pick(trial, 5); depth; depth--) {
		struct frame frame = { .offset = UINT64_MAX / (1 + pick(trial, 4)) };

		frame.image = pick(trial, 8) ? pick_image(trial) : 0;
		frame.method = pick(trial, 2) * FRAME_BY_KERNEL;
		frame.flags = pick(trial, 2) * (FRAME_IS_RETURN | FRAME_IS_THUMB);
		while (!pick(trial, 4))
			frame.place = catalog_intern_place(
				&trial->catalog,
				&(struct place){ pick_name(trial, "f", 3), 0, 7, frame.place, 0 });
		stack = catalog_push_frame(&trial->catalog, stack,
					   catalog_intern_frame(&trial->catalog, &frame));
	}
	return stack;
}

static void pick_user(struct trial *trial, struct user_state *user)
{
	const uint32_t start = pick(trial, DUMP_SIZE / 2);

	for (uint32_t changes = pick(trial, 30); changes; changes--)
		trial->dump[pick(trial, DUMP_SIZE)] = (uint8_t)pick(trial, 256);
	*user = (struct user_state){ .arch = 1 + pick(trial, ARCH_COUNT - 1),
				     .dump_address = 0x7ffc0000ff00u + start,
				     .dump = trial->dump + start,
				     .dump_asked = 65528 };
	user->dump_size = pick(trial, DUMP_SIZE - start + 1);
	user->inner_frames = pick(trial, 2);
	user->pc_is_return = user->inner_frames;
	for (uint32_t count = pick(trial, 20); count; count--) {
		const unsigned number = pick(trial, REGISTER_LIMIT), shift = pick(trial, 64);

		registers_set(&user->registers, number, random_next(&trial->seed) >> shift);
	}
	user->registers.vector_length = (uint8_t)pick(trial, 33);
}

static void pick_sample(struct trial *trial, struct event *event, struct user_state *user)
{
	static const uint64_t chain[] = { 0x401000, 0x7f0012345678, 3 };
	const bool timed = pick(trial, 4);
	const struct counter counter = {
		.name = catalog_intern_text(&trial->catalog, timed ? "cpu-clock" : "probe"),
		.kind = timed ? COUNTER_SAMPLED : COUNTER_PROBE,
	};
	struct sample *sample = &event->sample;

	if (timed)
		event->time = trial->time += NS_PER_US - trial->time % NS_PER_US;
	*sample = (struct sample){ .counter = catalog_intern_counter(&trial->catalog, &counter),
				   .stack = pick_stack(trial) };
	sample->count = pick(trial, 8) ? 1 : pick(trial, 1000);
	sample->period = pick(trial, 4) ? 1001001 : random_next(&trial->seed);
	sample->calls = timed ? 0 : pick(trial, 3);
	sample->end = pick(trial, 4) ? STACK_ROOT : pick(trial, STACK_END_COUNT);
	sample->stitched_frames = !pick(trial, 8);
	sample->payload = trial->dump;
	sample->payload_size = timed ? 0 : pick(trial, 40);
	if (!pick(trial, 3)) {
		pick_user(trial, user);
		sample->user = user;
		sample->user_chain = (struct chain){ chain, pick(trial, 4) };
	}
	if (sample->end == STACK_NOT_SAMPLED || !pick(trial, 16))
		*sample = (struct sample){ .counter = sample->counter,
					   .period = sample->period,
					   .end = STACK_NOT_SAMPLED };
}

static void write_random_event(struct trial *trial, struct writer *writer)
{
	static const enum event_kind rare[] = { EVENT_FACT, EVENT_LOSS, EVENT_MAP, EVENT_EXEC };
	struct event event = { .time = trial->time += pick(trial, 3000000) };
	struct user_state user;

	event.kind = pick(trial, 5) ? EVENT_SAMPLE : rare[pick(trial, ARRAY_COUNT(rare))];
	event.cpu = pick(trial, 4) - 1;
	event.task = (struct task){ .pid = 100, .tid = 100 + pick(trial, THREADS) };
	event.task.comm = pick_name(trial, "worker", 2);
	event.task.user = pick(trial, 2) ? pick_name(trial, "1000:", 2) : 0;
	if (event.kind == EVENT_SAMPLE)
		pick_sample(trial, &event, &user);
	if (event.kind == EVENT_FACT)
		event.fact = (struct fact){ "key", "text", random_next(&trial->seed) };
	if (event.kind == EVENT_LOSS)
		event.loss = (struct loss){ LOSS_THROTTLED, pick(trial, 1000) };
	if (event.kind == EVENT_MAP) {
		const image_id image = pick_image(trial);

		event.mapping = (struct mapping){
			0x7f0000000000,
			4096,
			8192,
			false,
			image,
			catalog_text(&trial->catalog, catalog_image(&trial->catalog, image)->path)
		};
	}
	writer_add(writer, &event);
	describe(&trial->catalog, &event, &trial->lines);
}

static void append_chunk(struct writer *writer, bool last, struct buffer *file)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	if (writer_take_chunk(writer, last, &chunk))
		chunk_pack(&chunk, file);
}

static void trial_init(struct trial *trial, uint64_t seed, unsigned event_count)
{
	*trial = (struct trial){ .seed = seed };
	catalog_init(&trial->catalog);
	chunk_append_file_header(&trial->file);

	CLEANUP(writer_freep) struct writer *writer = writer_new(&trial->catalog);

	for (unsigned i = 1; i <= event_count; i++) {
		write_random_event(trial, writer);
		if (i % 10 == 0)
			append_chunk(writer, false, &trial->file);
		if (i % 700 == 0)
			catalog_forget_stacks(&trial->catalog);
	}
	catalog_add_symbol(&trial->catalog, &(struct stored_symbol){ .image = pick_image(trial) });
	append_chunk(writer, true, &trial->file);
}

static struct outcome read_back(const uint8_t *bytes, size_t size)
{
	CLEANUP(input_freep) struct input *input = input_over(bytes, size, "trial");
	CLEANUP(catalog_fini) struct catalog catalog;
	struct outcome outcome = { 0 };
	enum pull pull = PULL_FAILED;
	struct event event;

	catalog_init(&catalog);

	struct source *source = reader_new(input, &catalog, &outcome.error);

	while (source && (pull = source_next(source, &event, &outcome.error)) == PULL_EVENT)
		if (event.kind == EVENT_WARNING)
			buffer_append_text(&outcome.warning, event.warning);
		else
			describe(&catalog, &event, &outcome.lines);
	source_free(source);
	outcome.failed = pull == PULL_FAILED;
	outcome.symbols = key_set_count(&catalog.symbols);
	outcome.frames = key_set_count(&catalog.frames);
	return outcome;
}

static void assert_honest_part(const struct trial *trial, size_t size)
{
	CLEANUP(outcome_fini) struct outcome outcome = read_back(trial->file.bytes, size);

	assert_true(outcome.failed || outcome.warning.size);
	assert_true(outcome.lines.size <= trial->lines.size);
	assert_memory_equal(buffer_text(&outcome.lines), trial->lines.bytes, outcome.lines.size);
}

TEST(random_events_come_back_exactly)
{
	for (uint64_t seed = 1; seed <= 5; seed++) {
		CLEANUP(trial_fini) struct trial trial;

		trial_init(&trial, seed, 2000);

		CLEANUP(outcome_fini)
		struct outcome outcome = read_back(trial.file.bytes, trial.file.size);

		assert_false(outcome.failed);
		assert_string_equal(buffer_text(&outcome.warning), "");
		assert_string_equal(buffer_text(&outcome.lines), buffer_text(&trial.lines));
		assert_int_equal(outcome.symbols, 1);
	}
}

TEST(every_prefix_gives_a_true_part_and_a_warning)
{
	CLEANUP(trial_fini) struct trial trial;

	trial_init(&trial, 6, 30);
	for (size_t size = 0; size < trial.file.size; size++)
		assert_honest_part(&trial, size);

	CLEANUP(outcome_fini)
	struct outcome nearly = read_back(trial.file.bytes, trial.file.size - 1);

	assert_string_equal(buffer_text(&nearly.lines), buffer_text(&trial.lines));
	assert_non_null(strstr(buffer_text(&nearly.warning), "cut short"));
}

TEST(no_changed_byte_goes_unnoticed)
{
	CLEANUP(trial_fini) struct trial trial;

	trial_init(&trial, 7, 30);
	for (size_t at = 0; at < trial.file.size; at++) {
		const uint8_t flip = (uint8_t)(1 << pick(&trial, 8));

		trial.file.bytes[at] ^= flip;
		assert_honest_part(&trial, trial.file.size);
		trial.file.bytes[at] ^= flip;
	}
}

TEST(a_missing_chunk_is_damage)
{
	CLEANUP(trial_fini) struct trial trial;

	trial_init(&trial, 8, 30);

	uint8_t *first = trial.file.bytes + FILE_HEADER_SIZE;
	struct cursor packed_size = cursor_over(first + 4, 4);
	const size_t size = CHUNK_HEADER_SIZE + cursor_u32(&packed_size);

	trial.file.size -= size;
	memmove(first, first + size, trial.file.size - FILE_HEADER_SIZE);
	assert_honest_part(&trial, trial.file.size);
}

TEST(joined_recordings_are_read_one_after_the_other)
{
	CLEANUP(trial_fini) struct trial first, second;

	trial_init(&first, 9, 30);
	trial_init(&second, 10, 30);
	buffer_append(&first.file, second.file.bytes, second.file.size);
	buffer_append(&first.lines, second.lines.bytes, second.lines.size);

	CLEANUP(outcome_fini) struct outcome outcome = read_back(first.file.bytes, first.file.size);

	assert_string_equal(buffer_text(&outcome.lines), buffer_text(&first.lines));
	assert_int_equal(outcome.warning.size, 0);
}

/* A file of `count` equal records: `zeros` bytes of 0, then `ones` bytes of 1. */
static struct outcome read_records(size_t count, uint8_t kind, size_t zeros, size_t ones)
{
	CLEANUP(chunk_fini) struct chunk chunk = { .type = CHUNK_LAST_RECORDS };
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	while (count--) {
		buffer_append_varint(&chunk.records, kind);
		buffer_append_varint(&chunk.records, zeros + ones);
		for (size_t i = 0; i < zeros + ones; i++)
			buffer_append_byte(&chunk.records, i >= zeros);
	}
	chunk_append_file_header(&file);
	chunk_pack(&chunk, &file);
	return read_back(file.bytes, file.size);
}

static void assert_refused(struct outcome outcome, const char *cause)
{
	assert_true(outcome.failed);
	assert_non_null(strstr(outcome.error.cause, cause));
	outcome_fini(&outcome);
}

static void assert_accepted(struct outcome outcome)
{
	assert_false(outcome.failed || outcome.warning.size);
	outcome_fini(&outcome);
}

TEST(limits_hold_to_the_byte)
{
	assert_accepted(read_records(1, RECORD_STRING, 0, STRING_SIZE_LIMIT));
	assert_refused(read_records(1, RECORD_STRING, 0, STRING_SIZE_LIMIT + 1),
		       "length of a name");
	assert_accepted(read_records(1, RECORD_STACK, 1, STACK_DEPTH_LIMIT));
	assert_refused(read_records(1, RECORD_STACK, 1, STACK_DEPTH_LIMIT + 1), "depth of a stack");
	assert_accepted(read_records(DEFINITION_LIMIT, RECORD_STRING, 0, 0));
	assert_refused(read_records(DEFINITION_LIMIT + 1, RECORD_STRING, 0, 0), "few samples use");
	assert_refused(read_records(1, 99, CHUNK_SIZE_LIMIT, 0), "size of a chunk");
}

/* A file with a chunk for each of `count` deepest stacks, all of whose frames are new. */
static struct outcome read_new_frames(uint32_t count, uint32_t reset_at)
{
	CLEANUP(buffer_fini) struct buffer file = { 0 }, body = { 0 };

	chunk_append_file_header(&file);
	for (uint32_t i = 0; i < count; i++) {
		CLEANUP(chunk_fini)
		struct chunk chunk = { i + 1 < count ? CHUNK_RECORDS : CHUNK_LAST_RECORDS, i };

		buffer_clear(&body);
		buffer_append_varint(&body, (uint64_t)(i % reset_at) * STACK_DEPTH_LIMIT);
		for (unsigned depth = 0; depth < STACK_DEPTH_LIMIT; depth++)
			buffer_append(&body, "\0\0\0\2", 4);
		if (i % reset_at == 0)
			record_append(&chunk.records, RECORD_RESET, NULL, 0);
		record_append(&chunk.records, RECORD_STACK, body.bytes, body.size);
		chunk_pack(&chunk, &file);
	}
	return read_back(file.bytes, file.size);
}

TEST(too_many_frames_are_refused_long_before_they_are_stored)
{
	const uint32_t too_many = TABLE_SIZE_LIMIT / STACK_DEPTH_LIMIT;
	const struct outcome refused = read_new_frames(too_many, too_many);

	assert_int_equal(refused.frames, DEFINITION_LIMIT + 1);
	assert_refused(refused, "size of a table");

	const struct outcome with_resets = read_new_frames(too_many, too_many / 8);

	assert_int_equal(with_resets.frames, TABLE_SIZE_LIMIT / 8 + 1);
	assert_accepted(with_resets);
}

static struct outcome read_chunk_of(struct buffer *records)
{
	CLEANUP(chunk_fini)
	struct chunk chunk = { .type = CHUNK_LAST_RECORDS, .records = *records };
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	chunk_append_file_header(&file);
	chunk_pack(&chunk, &file);
	return read_back(file.bytes, file.size);
}

/* A file of so many strings, with a symbol after each 16. */
static struct outcome read_used_strings(size_t count)
{
	struct buffer records = { 0 };

	for (size_t i = 0; i < count; i++) {
		record_append(&records, RECORD_STRING, "", 0);
		if (i % 16 == 0)
			record_append(&records, RECORD_SYMBOL, "\0\0\0\0", 4);
	}
	return read_chunk_of(&records);
}

TEST(a_table_that_is_used_may_grow_to_its_own_limit)
{
	/* Entry 0 is always there. */
	assert_accepted(read_used_strings(TABLE_SIZE_LIMIT - 1));
	assert_refused(read_used_strings(TABLE_SIZE_LIMIT), "size of a table at");
}

/* Strings 1 and 2, an image, counters 1 and 2, and a stack. Then samples of counters 1, 2 and 1. */
static struct outcome read_kinds(uint32_t image_kind, uint32_t arch, uint32_t second_counter_kind)
{
	struct buffer records = { 0 };

	record_append(&records, RECORD_STRING, "a", 1);
	record_append(&records, RECORD_STRING, "b", 1);
	RECORD_APPEND_NUMBERS(&records, RECORD_IMAGE, image_kind, arch, 1, 2, 0, 0, 0, 0);
	RECORD_APPEND_NUMBERS(&records, RECORD_COUNTER, 1, COUNTER_SAMPLED, 7, 0, 0, 0, 0);
	RECORD_APPEND_NUMBERS(&records, RECORD_COUNTER, 2, second_counter_kind, 0, 0, 0, 0, 0);
	RECORD_APPEND_NUMBERS(&records, RECORD_STACK, 0, 0, 1, 0, 2 * 0x10);
	RECORD_APPEND_NUMBERS(&records, RECORD_SAMPLE, SAMPLE_COUNTER, 2, 1);
	RECORD_APPEND_NUMBERS(&records, RECORD_SAMPLE, SAMPLE_COUNTER | SAMPLE_COUNT, 2, 2, 5);
	/* With a dump: its slot, architecture and inner frames, and then nothing. */
	RECORD_APPEND_NUMBERS(&records, RECORD_SAMPLE, SAMPLE_COUNTER | SAMPLE_USER, 2, 1, 0,
			      2 * (uint64_t)arch, 0, 0, 0, 0, 0, 0, 0);
	return read_chunk_of(&records);
}

static void assert_outcome(struct outcome outcome, const char *lines, const char *warning)
{
	assert_false(outcome.failed);
	assert_string_equal(buffer_text(&outcome.lines), lines);
	assert_string_equal(buffer_text(&outcome.warning), warning);
	outcome_fini(&outcome);
}

#define SAMPLE_LINE(time, counter) "2 " #time " 4294967295 0/0 :" counter " 0 0 0 0 0 "
#define NO_DUMP "\n"
#define EMPTY_DUMP " user 1 0 0 0 0 0 0 0\n"
#define FIRST(frame) SAMPLE_LINE(1000, "a 1") frame NO_DUMP
#define SECOND(frame) SAMPLE_LINE(2000, "b 5") frame NO_DUMP
#define THIRD(frame) SAMPLE_LINE(3000, "a 1") frame
#define IN_FILE "a:b:1+10/0/0"
#define IN_NAMED "a::6+10/0/0"

TEST(an_unknown_kind_of_event_costs_only_its_own_samples)
{
	assert_outcome(read_kinds(IMAGE_FILE, ARCH_X86_64, COUNTER_PROBE),
		       FIRST(IN_FILE) SECOND(IN_FILE) THIRD(IN_FILE) EMPTY_DUMP, "");
	assert_outcome(read_kinds(IMAGE_FILE, ARCH_X86_64, 200),
		       FIRST(IN_FILE) THIRD(IN_FILE) EMPTY_DUMP,
		       "trial has a kind of event that this version does not know (number 200), so "
		       "its samples are left out (5 in all); upgrade cgprof");
}

TEST(an_unknown_kind_of_image_keeps_its_path_and_names_no_file)
{
	assert_outcome(read_kinds(201, ARCH_X86_64, COUNTER_PROBE),
		       FIRST(IN_NAMED) SECOND(IN_NAMED) THIRD(IN_NAMED) EMPTY_DUMP,
		       "trial has a kind of image that this version does not know (number 201), so "
		       "its frames may have no names; upgrade cgprof");
}

TEST(an_unknown_architecture_costs_only_its_dumps)
{
	assert_outcome(read_kinds(IMAGE_FILE, 202, COUNTER_PROBE),
		       FIRST(IN_FILE) SECOND(IN_FILE) THIRD(IN_FILE) NO_DUMP,
		       "trial has an architecture that this version does not know (number 202), so "
		       "stored stack dumps from there on are not walked; upgrade cgprof");
}

TEST(unknown_records_are_skipped)
{
	assert_accepted(read_records(1, 99, 50, 50));
}

TEST(a_compression_bomb_is_refused_before_it_is_unpacked)
{
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	chunk_append_file_header(&file);
	/* 1,000 bytes that claim to hold 1,048,576. */
	buffer_append(&file, "\x01\0\0\0\xe8\x03\0\0\0\0\x10\0\0\0\0\0", CHUNK_HEADER_SIZE);
	assert_refused(read_back(file.bytes, file.size), "size of a chunk");
}

TEST(a_newer_version_asks_for_an_upgrade)
{
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	chunk_append_file_header(&file);
	file.bytes[FILE_HEADER_SIZE - 4] = FORMAT_VERSION + 1;
	assert_refused(read_back(file.bytes, file.size), "newer");
}

/* Each released version has a file with every kind of record, and the text that it stands for. */
TEST(kept_recordings_read_as_they_did)
{
	const char *source = getenv("srcdir");

	for (int version = 1; version <= FORMAT_VERSION; version++) {
		AUTO_FREE char *data = xasprintf("%s/tests/libsample/recordings/v%d-records.data",
						 source ? source : ".", version);
		AUTO_FREE char *text = xasprintf("%s.txt", data);
		CLEANUP(buffer_fini) struct buffer file = { 0 }, expected = { 0 };
		struct error error;

		assert_true(file_read_all(data, SIZE_MAX, &file, &error));
		assert_true(file_read_all(text, SIZE_MAX, &expected, &error));

		CLEANUP(outcome_fini) struct outcome outcome = read_back(file.bytes, file.size);

		assert_string_equal(buffer_text(&outcome.lines), buffer_text(&expected));
		assert_int_equal(outcome.warning.size, 0);
	}
}

/* For a new version: the file to keep on stdout, and its text on stderr. */
static int print_recording_to_keep(void)
{
	CLEANUP(trial_fini) struct trial trial;

	trial_init(&trial, 11, 60);
	fputs(buffer_text(&trial.lines), stderr);
	return fwrite(trial.file.bytes, trial.file.size, 1, stdout) != 1;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_events_come_back_exactly),
		cmocka_unit_test(every_prefix_gives_a_true_part_and_a_warning),
		cmocka_unit_test(no_changed_byte_goes_unnoticed),
		cmocka_unit_test(a_missing_chunk_is_damage),
		cmocka_unit_test(joined_recordings_are_read_one_after_the_other),
		cmocka_unit_test(limits_hold_to_the_byte),
		cmocka_unit_test(too_many_frames_are_refused_long_before_they_are_stored),
		cmocka_unit_test(a_table_that_is_used_may_grow_to_its_own_limit),
		cmocka_unit_test(an_unknown_kind_of_event_costs_only_its_own_samples),
		cmocka_unit_test(an_unknown_kind_of_image_keeps_its_path_and_names_no_file),
		cmocka_unit_test(an_unknown_architecture_costs_only_its_dumps),
		cmocka_unit_test(unknown_records_are_skipped),
		cmocka_unit_test(a_compression_bomb_is_refused_before_it_is_unpacked),
		cmocka_unit_test(a_newer_version_asks_for_an_upgrade),
		cmocka_unit_test(kept_recordings_read_as_they_did),
	};

	if (argc == 2 && strcmp(argv[1], "--keep") == 0)
		return print_recording_to_keep();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
