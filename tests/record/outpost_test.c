/* An outpost that is killed must never leave the recorder waiting for a lock. */
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "record/command.h"
#include "record/outpost.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATIENCE_SECONDS = 20,
	NAP_US = 1000,
};

static pid_t own_pid(void)
{
	return (pid_t)syscall(SYS_getpid);
}

static bool die(void *context)
{
	(void)context;
	return kill(own_pid(), SIGKILL);
}

static bool tell_pid(void *pid)
{
	__atomic_store_n((pid_t *)pid, own_pid(), __ATOMIC_RELEASE);
	return false;
}

static int exit_status_of(void (*recorder)(void))
{
	const pid_t pid = fork();
	int status;

	if (pid == 0) {
		alarm(PATIENCE_SECONDS);
		recorder();
		_exit(0);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void wait_for_dead_worker(void)
{
	outpost_new(die, NULL, NS_PER_MS);
	pause();
}

static bool is_asleep(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/stat", pid);
	char line[512];

	return file_read_line(path, line, sizeof line) && strstr(line, ") S ");
}

static void kill_resting_worker(void)
{
	static pid_t pid;
	struct outpost *outpost = outpost_new(tell_pid, &pid, PATIENCE_SECONDS * NS_PER_SECOND);

	while (!is_asleep(__atomic_load_n(&pid, __ATOMIC_ACQUIRE)))
		usleep(NAP_US);
	kill(pid, SIGKILL);
	outpost_free(outpost);
}

TEST(one_that_is_killed_at_work_ends_the_recorder)
{
	assert_int_equal(exit_status_of(wait_for_dead_worker), EXIT_CGREC_FAILED);
}

TEST(one_that_is_killed_at_rest_does_not)
{
	assert_int_equal(exit_status_of(kill_resting_worker), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_that_is_killed_at_work_ends_the_recorder),
		cmocka_unit_test(one_that_is_killed_at_rest_does_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
