/* Which file an image with no build-ID is taken for, by the times of the file and the input. */
#include "base/clock.h"
#include "base/file.h"
#include "image/store/store.h"
#include "libsample/facts.h"
#include "tests/support/unit.h"

#include <sys/utsname.h>
#include <unistd.h>

static char path[] = "/tmp/recorded_test.XXXXXX";
static struct stat status;
static uint64_t made_ns;

/* A copy of this program, with an mtime in whole seconds. */
static int make_file(void **state)
{
	CLEANUP(file_closep) const int fd = mkstemp(path);
	CLEANUP(buffer_fini) struct buffer program = { 0 };
	const struct timespec times[2] = { { .tv_sec = 1000 }, { .tv_sec = 1000 } };
	struct error error;

	(void)state;
	assert_true(file_read_all("/proc/self/exe", SIZE_MAX, &program, &error));
	assert_int_equal(write(fd, program.bytes, program.size), program.size);
	assert_int_equal(futimens(fd, times), 0);
	assert_int_equal(fstat(fd, &status), 0);
	made_ns = changed_ns(&status);
	return 0;
}

static int remove_file(void **state)
{
	(void)state;
	return unlink(path);
}

static bool is_taken(uint64_t born_ns, uint64_t written_ns, uint64_t mapped)
{
	const struct search search = { 0 };
	struct catalog catalog;

	catalog_init(&catalog);

	struct image_store *store = image_store_new(&catalog, &search);
	struct mapping mapping = { .length = 1, .path = path, .inode = status.st_ino };
	struct utsname system;

	assert_int_equal(uname(&system), 0);
	image_store_note_input(store, born_ns, written_ns);
	image_store_note_fact(store, &(struct fact){ .key = FACT_HOST, .text = system.nodename });
	image_store_note_fact(store, &(struct fact){ .key = FACT_KERNEL, .text = system.release });
	image_store_note_fact(store, &(struct fact){ .key = FACT_MONOTONIC, .number = 1 });
	image_store_note_time(store, mapped);
	image_store_identify(store, 1, &mapping);

	const bool has_binary = image_store_binary(store, mapping.image);

	image_store_free(store);
	catalog_fini(&catalog);
	return has_binary;
}

TEST(a_file_that_changed_just_after_it_was_mapped_is_not_taken)
{
	const uint64_t made = made_ns - (clock_read_ns(CLOCK_REALTIME) - clock_now_ns());

	assert_true(is_taken(made_ns, made_ns + NS_PER_SECOND, clock_now_ns()));
	assert_false(is_taken(0, 0, made - 20 * NS_PER_MS));
}

TEST(an_input_of_an_earlier_boot_is_placed_by_its_file)
{
	const uint64_t mapped = 2 * clock_now_ns();

	assert_true(is_taken(made_ns + NS_PER_SECOND, made_ns + 2 * NS_PER_SECOND, mapped));
	assert_false(is_taken(made_ns - NS_PER_SECOND, made_ns + NS_PER_SECOND, mapped));
	/* A copy and a pipe tell nothing. */
	assert_false(is_taken(made_ns + NS_PER_SECOND, made_ns + NS_PER_SECOND, mapped));
	assert_false(is_taken(0, 0, mapped));
}

static bool is_taken_by_size_and_mtime(uint64_t began_ns)
{
	const struct search search = { 0 };
	struct catalog catalog;

	catalog_init(&catalog);

	struct image_store *store = image_store_new(&catalog, &search);
	const struct image image = { .kind = IMAGE_FILE,
				     .path = catalog_intern_text(&catalog, path),
				     .size = (uint64_t)status.st_size,
				     .stamp = modified_ns(&status) };

	image_store_note_fact(store, &(struct fact){ .key = FACT_WALL_CLOCK, .number = began_ns });

	const bool has_binary = image_store_binary(store, catalog_intern_image(&catalog, &image));

	image_store_free(store);
	catalog_fini(&catalog);
	return has_binary;
}

TEST(an_mtime_in_whole_seconds_proves_no_file_that_came_after_the_recording)
{
	assert_true(is_taken_by_size_and_mtime(made_ns + 1));
	assert_false(is_taken_by_size_and_mtime(made_ns - 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_changed_just_after_it_was_mapped_is_not_taken),
		cmocka_unit_test(an_input_of_an_earlier_boot_is_placed_by_its_file),
		cmocka_unit_test(
			an_mtime_in_whole_seconds_proves_no_file_that_came_after_the_recording),
	};

	return cmocka_run_group_tests(tests, make_file, remove_file);
}
