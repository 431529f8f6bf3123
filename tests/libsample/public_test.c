/* The installed API, on a recording whose kernel names follow the first sample that needs them. */
#include "base/file.h"
#include "libsample/public/libsample.h"
#include "libsample/writer.h"
#include "tests/support/unit.h"

#include <unistd.h>

static void append_chunk(struct writer *writer, bool last, struct buffer *file)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	assert_true(writer_take_chunk(writer, last, &chunk));
	chunk_pack(&chunk, file);
}

/* Two samples of one frame. Between them come `other_count` long names, and then the frame's. */
static void write_recording(int fd, unsigned other_count)
{
	CLEANUP(buffer_fini) struct buffer file = { 0 };
	CLEANUP(catalog_fini) struct catalog catalog;

	catalog_init(&catalog);

	CLEANUP(writer_freep) struct writer *writer = writer_new(&catalog);
	const struct counter counter = { .name = catalog_intern_text(&catalog, "cycles") };
	const image_id kernel =
		catalog_intern_image(&catalog, &(struct image){ .kind = IMAGE_KERNEL });
	const struct frame frame = { .offset = 0x110, .image = kernel, .flags = FRAME_IS_RETURN };
	const struct event sample = {
		.kind = EVENT_SAMPLE,
		.sample = { .counter = catalog_intern_counter(&catalog, &counter),
			    .count = 1,
			    .stack = catalog_push_frame(&catalog, 0,
							catalog_intern_frame(&catalog, &frame)) },
	};

	chunk_append_file_header(&file);
	writer_add(writer, &(struct event){ .kind = EVENT_FACT, .fact = { "cpus", "", 4 } });
	writer_add(writer, &(struct event){ .kind = EVENT_LOSS, .loss.count = 7 });
	writer_add(writer, &sample);
	/* Only a caller that asks for it gets this. */
	writer_add(writer, &(struct event){ .kind = EVENT_SAMPLE,
					    .sample = { .counter = sample.sample.counter,
							.period = 5,
							.end = STACK_NOT_SAMPLED } });
	append_chunk(writer, false, &file);
	for (unsigned i = 0; i < other_count; i++) {
		AUTO_FREE char *name = xasprintf("%060000u", i);

		catalog_add_symbol(&catalog, &(struct stored_symbol){
						     kernel, catalog_intern_text(&catalog, name),
						     0x200 + i, 1 });
	}
	catalog_add_symbol(
		&catalog, &(struct stored_symbol){
				  kernel, catalog_intern_text(&catalog, "vfs_read"), 0x100, 0x10 });
	writer_add(writer, &sample);
	while (writer_owes_symbols(writer))
		append_chunk(writer, false, &file);
	append_chunk(writer, true, &file);
	assert_int_equal(file_write_all(fd, file.bytes, file.size), 0);
}

static void assert_names(int fd, const char *first, const char *second)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct cg_recording *recording = cg_recording_open(path);

	assert_non_null(cg_recording_next(recording));
	assert_string_equal(cg_recording_frame(recording, 0)->function, first);
	assert_non_null(cg_recording_next(recording));
	assert_string_equal(cg_recording_frame(recording, 0)->function, second);
	assert_null(cg_recording_frame(recording, 1));
	assert_string_equal(cg_recording_fact(recording, "cpus"), "4");
	assert_int_equal(cg_recording_lost(recording), 7);
	cg_recording_close(recording);
}

static void assert_named_in_file(unsigned other_count)
{
	struct error error;
	CLEANUP(file_closep) const int fd = file_open_temporary(&error);

	write_recording(fd, other_count);
	assert_names(fd, "vfs_read", "vfs_read");
}

TEST(a_file_gives_a_name_before_it_is_stored)
{
	assert_named_in_file(0);
}

TEST(no_name_is_lost_for_want_of_room_in_the_last_chunk)
{
	assert_named_in_file(CHUNK_SIZE_LIMIT / 60000);
}

TEST(a_pipe_gives_a_name_once_it_has_arrived)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	write_recording(ends[1], 0);
	assert_names(ends[0], "", "vfs_read");
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_gives_a_name_before_it_is_stored),
		cmocka_unit_test(no_name_is_lost_for_want_of_room_in_the_last_chunk),
		cmocka_unit_test(a_pipe_gives_a_name_once_it_has_arrived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
