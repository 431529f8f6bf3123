/* A step that never looks up is named on the progress line, unless it ends before that is due. */
#include "tests/support/unit.h"

#include "base/clock.h"
#include "base/phase.h"
#include "base/text.h"

#include <poll.h>
#include <unistd.h>

/* What reaches stderr from a phase that lasts until it is announced, or else ends at once. */
static void run_phase(uint64_t due_ns, bool lasts, char *said, size_t size)
{
	struct progress progress = { .enabled = true, .due_ns = due_ns };
	const int old_stderr = dup(STDERR_FILENO);
	struct phase phase;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);
	phase_begin(&phase, &progress, "thinking");
	if (lasts)
		poll(&(struct pollfd){ ends[0], POLLIN }, 1, 60 * 1000);
	phase_end(&phase);
	dup2(old_stderr, STDERR_FILENO);
	close(old_stderr);

	const ssize_t length = read(ends[0], said, size - 1);

	said[MAX(length, 0)] = '\0';
	close(ends[0]);
}

static void a_long_phase_is_announced_and_wiped(void **state)
{
	char said[256];

	(void)state;
	run_phase(clock_now_ns() + 20 * NS_PER_MS, true, said, sizeof said);
	assert_non_null(strstr(said, ": thinking"));
	assert_true(text_ends_with(said, "\r\033[K"));
}

static void a_short_phase_says_nothing(void **state)
{
	char said[256];

	(void)state;
	run_phase(clock_now_ns() + 3600 * NS_PER_SECOND, false, said, sizeof said);
	assert_string_equal(said, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_phase_is_announced_and_wiped),
		cmocka_unit_test(a_short_phase_says_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
