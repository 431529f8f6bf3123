/* The poller answers alike with epoll and without. */
#include "record/perf/poller.h"
#include "tests/support/unit.h"

#include <sys/eventfd.h>
#include <unistd.h>

/* A wait that nothing ends would take this long, and so meet the alarm. */
#define LONG_NS (1000 * NS_PER_SECOND)

enum {
	PATIENCE_SECONDS = 20
};

static void check_waits(bool lacks_epoll)
{
	CLEANUP(poller_fini) struct poller poller = { .lacks_epoll = lacks_epoll };
	const int wake = eventfd(0, 0), early = eventfd(0, 0), late = eventfd(1, 0);
	eventfd_t value;

	alarm(PATIENCE_SECONDS);
	poller_add(&poller, early);
	assert_false(poller_wait(&poller, wake, 2 * NS_PER_MS));
	assert_int_equal(poller.has_epoll, !lacks_epoll);

	poller_add(&poller, late);
	assert_false(poller_wait(&poller, wake, LONG_NS));
	assert_int_equal(eventfd_read(late, &value) | eventfd_write(early, 1), 0);
	assert_false(poller_wait(&poller, wake, LONG_NS));

	assert_int_equal(eventfd_write(wake, 1), 0);
	assert_true(poller_wait(&poller, wake, LONG_NS));
	assert_true(poller_wait(&poller, wake, 0));
	assert_int_equal(close(wake) | close(early) | close(late), 0);
}

TEST(any_descriptor_ends_a_wait_and_only_the_waking_one_is_told_of)
{
	check_waits(false);
}

TEST(likewise_without_epoll)
{
	check_waits(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_descriptor_ends_a_wait_and_only_the_waking_one_is_told_of),
		cmocka_unit_test(likewise_without_epoll),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
