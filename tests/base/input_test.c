#include "base/input.h"
#include "base/memory.h"
#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum {
	WORDS = 200000
};

/* The numbers from 0 as 32-bit words, in two gzip members, less the file's last `cut` bytes. */
static struct input *open_gzip_of_counting(off_t cut)
{
	const int fd = memfd_create("input", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	struct error error;

	for (uint32_t member = 0, next = 0; member < 2; member++) {
		gzFile file = gzdopen(dup(fd), "w1");

		for (uint32_t i = 0; i < WORDS / 2; i++)
			gzwrite(file, &(uint32_t){ htole32(next++) }, sizeof next);
		gzclose(file);
	}
	assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) - cut), 0);

	struct input *input = input_open(path, &error);

	close(fd);
	assert_non_null(input);
	return input;
}

static uint32_t take_word(struct input *input)
{
	struct cursor word = input_take(input, 4);

	return cursor_u32(&word);
}

TEST(gzip_members_read_as_one_stream)
{
	CLEANUP(input_freep) struct input *input = open_gzip_of_counting(0);

	for (uint32_t i = 0; i < WORDS; i++)
		assert_int_equal(take_word(input), i);
	assert_true(input_take(input, 1).failed);
	assert_null(input_failure(input));
}

TEST(cut_gzip_gives_its_start_and_says_so)
{
	CLEANUP(input_freep) struct input *input = open_gzip_of_counting(1000);

	assert_true(input_skip(input, 4 * WORDS / 2));
	assert_int_equal(take_word(input), WORDS / 2);
	assert_false(input_skip(input, 4 * WORDS));
	assert_non_null(strstr(input_failure(input)->cause, "cut short"));
}

TEST(a_stream_can_be_made_to_seek)
{
	CLEANUP(input_freep) struct input *input = open_gzip_of_counting(0);
	struct error error;

	assert_int_equal(take_word(input), 0);
	assert_false(input_seek(input, 400));
	assert_true(input_make_seekable(input, &error));
	assert_int_equal(take_word(input), 1);
	assert_int_equal(input_size(input), 4 * WORDS);
	assert_true(input_seek(input, 4 * (WORDS - 1)));
	assert_int_equal(take_word(input), WORDS - 1);
	assert_true(input_seek(input, 400));
	assert_int_equal(take_word(input), 100);
	assert_false(input_seek(input, 4 * WORDS + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gzip_members_read_as_one_stream),
		cmocka_unit_test(cut_gzip_gives_its_start_and_says_so),
		cmocka_unit_test(a_stream_can_be_made_to_seek),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
