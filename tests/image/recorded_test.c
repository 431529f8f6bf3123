/* Which file a mapping with no build-ID is taken for, in an input whose own times tell nothing. */
#include "base/clock.h"
#include "base/file.h"
#include "image/store/store.h"
#include "libsample/facts.h"
#include "tests/support/unit.h"

#include <sys/utsname.h>
#include <unistd.h>

static bool is_taken(const char *path, uint64_t mapped_ns)
{
	const struct search search = { 0 };
	struct catalog catalog;

	catalog_init(&catalog);

	struct image_store *store = image_store_new(&catalog, &search);
	struct utsname system;
	struct stat status;

	assert_int_equal(uname(&system), 0);
	assert_int_equal(stat(path, &status), 0);

	struct mapping mapping = { .length = 1, .path = path, .inode = status.st_ino };

	image_store_note_input(store, 0, 0);
	image_store_note_fact(store, &(struct fact){ .key = FACT_HOST, .text = system.nodename });
	image_store_note_fact(store, &(struct fact){ .key = FACT_KERNEL, .text = system.release });
	image_store_note_time(store, mapped_ns);
	image_store_identify(store, 1, &mapping);

	const bool has_binary = image_store_binary(store, mapping.image);

	image_store_free(store);
	catalog_fini(&catalog);
	return has_binary;
}

TEST(a_file_that_changed_after_it_was_mapped_is_not_taken)
{
	char path[] = "/tmp/recorded_test.XXXXXX";
	CLEANUP(file_closep) const int fd = mkstemp(path);
	CLEANUP(buffer_fini) struct buffer program = { 0 };
	struct error error;

	assert_true(file_read_all("/proc/self/exe", SIZE_MAX, &program, &error));
	assert_int_equal(write(fd, program.bytes, program.size), program.size);

	const bool is_taken_now = is_taken(path, clock_now_ns()),
		   is_taken_at_boot = is_taken(path, 1);

	unlink(path);
	assert_true(is_taken_now);
	assert_false(is_taken_at_boot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_changed_after_it_was_mapped_is_not_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
