/* Starting, ending and confining processes. */
#include "harm.h"

#include <dlfcn.h>
#include <elf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#define SELF "/proc/self/exe"

static char *const exit_with_7[] = { "harm", "7", NULL };

static void spin_briefly(void)
{
	spin(300);
}

static void sleep_briefly(void)
{
	spin(20);
	usleep(200);
}

static void repeat_in_child(void (*run)(void), int status)
{
	while (goes_on()) {
		const pid_t child = fork();

		if (child == 0) {
			run();
			_exit(0);
		}
		EXPECT(status_of(child) == status);
	}
}

static void start_some_threads(void)
{
	start_thread(spin_briefly);
	for (int i = 0; i < 4; i++)
		start_thread(sleep_briefly);
	usleep(12000);
}

static void exit_now(void)
{
	start_some_threads();
	exit(7);
}

static void exit_with_live_threads(void)
{
	repeat_in_child(exit_now, W_EXITCODE(7, 0));
}

static void die_now(void)
{
	start_some_threads();
	raise(SIGTERM);
}

static void die_with_live_threads(void)
{
	repeat_in_child(die_now, SIGTERM);
}

static void exec_now(void)
{
	spin(2000);
	execv(SELF, exit_with_7);
	give_up("exec succeeds");
}

static void let_thread_exec(void)
{
	start_some_threads();
	start_thread(exec_now);
	for (;;)
		pause();
}

static void exec_from_thread(void)
{
	repeat_in_child(let_thread_exec, W_EXITCODE(7, 0));
}

static void vfork_and_spawn(void)
{
	setenv("PATH", "/nowhere:/bin", true);
	while (goes_on()) {
		pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

		if (child == 0) {
			execve(SELF, exit_with_7, NULL);
			_exit(1);
		}
		EXPECT(status_of(child) == W_EXITCODE(7, 0));
		EXPECT(posix_spawn(&child, SELF, NULL, NULL, exit_with_7, environ) == 0);
		EXPECT(status_of(child) == W_EXITCODE(7, 0));
		EXPECT(posix_spawnp(&child, "no such", NULL, NULL, exit_with_7, environ) == ENOENT);
		EXPECT(execl("/", "/", NULL) < 0 && errno == EACCES);
	}
}

// NOLINTBEGIN(cert-env33-c)
static void through_the_shell(void)
{
	while (goes_on()) {
		FILE *stream = popen("echo \"$0\" 'a  b' $#${LD_PRELOAD+ preloaded}; exit 3", "r");
		char line[64] = "";

		EXPECT(stream && fgets(line, sizeof line, stream));
		EXPECT(strcmp(line, "sh a  b 0\n") == 0);
		EXPECT(pclose(stream) == W_EXITCODE(3, 0));
		EXPECT(system("kill $$") == SIGTERM);
	}
}
// NOLINTEND(cert-env33-c)

static void stops_reach_the_parent(void)
{
	const pid_t child = start_child(spin_briefly);
	int status;

	while (goes_on()) {
		kill(child, SIGSTOP);
		EXPECT(waitpid(child, &status, WUNTRACED) == child &&
		       status == W_STOPCODE(SIGSTOP));
		kill(child, SIGCONT);
		EXPECT(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
		usleep(2000);
		EXPECT(waitpid(child, &status, WNOHANG | WUNTRACED | WCONTINUED) == 0);
	}
}

static void ask_for_tracer(void)
{
	spin(3000);
	usleep(6000);
	EXPECT(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
	/* The parent would now be told of any signal. */
	spin(10000);
	exec_now();
}

static void debugger_can_attach(void)
{
	while (goes_on()) {
		const pid_t child = fork();

		if (child == 0)
			ask_for_tracer();
		EXPECT(status_of(child) == W_STOPCODE(SIGTRAP));
		EXPECT(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
		EXPECT(status_of(child) == W_EXITCODE(7, 0));
	}
}

static void descriptors_stay_free(void)
{
	for (int fd = 3; fd < 256; fd++)
		close(fd);
	start_thread(spin_briefly);
	while (goes_on())
		for (int i = 0; i < 200; i++)
			EXPECT(dup(STDOUT_FILENO) == 3 && close(3) == 0);
}

static void load_and_unload(void)
{
	void *library = dlopen("libm.so.6", RTLD_NOW);

	EXPECT(library && dlclose(library) == 0);
	usleep(300);
}

static void libraries_among_threads(void)
{
	EXPECT(!dlerror());
	start_thread(load_and_unload);
	while (goes_on())
		load_and_unload();
}

/* Go and others find it so. */
static void auxiliary_vector_follows(void)
{
	char **end = environ;

	while (*end++)
		continue;

	const unsigned long *entry = (const unsigned long *)end;

	while (entry[0] != AT_NULL && entry[0] != AT_PAGESZ)
		entry += 2;
	EXPECT(entry[0] == AT_PAGESZ && entry[1] == (unsigned long)getpagesize());
}

static void compute(void)
{
	for (int i = 0; i < 10000000; i++)
		__asm__ volatile("");
}

/* Any call but the one that ends the process kills it. */
static struct sock_filter steps[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
};
static const struct sock_fprog filter = { .len = sizeof steps / sizeof *steps, .filter = steps };

static void filter_self(void)
{
	compute();
	EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	compute();
}

static void under_seccomp(void)
{
	repeat_in_child(filter_self, 0);
}

static bool is_computing;

static void compute_for_ever(void)
{
	__atomic_store_n(&is_computing, true, __ATOMIC_SEQ_CST);
	for (;;)
		compute();
}

static void filter_all_threads(void)
{
	start_thread(compute_for_ever);
	while (!__atomic_load_n(&is_computing, __ATOMIC_SEQ_CST))
		usleep(100);
	EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) ==
	       0);
	compute();
}

static void threads_under_seccomp(void)
{
	repeat_in_child(filter_all_threads, 0);
}

const struct trial process_trials[] = {
	TRIAL(exit_with_live_threads),
	TRIAL(die_with_live_threads),
	TRIAL(exec_from_thread),
	TRIAL(vfork_and_spawn),
	TRIAL(through_the_shell),
	TRIAL(stops_reach_the_parent),
	TRIAL(debugger_can_attach),
	TRIAL(descriptors_stay_free),
	TRIAL(libraries_among_threads),
	TRIAL(auxiliary_vector_follows),
	TRIAL(under_seccomp),
	TRIAL(threads_under_seccomp),
	{ 0 },
};
