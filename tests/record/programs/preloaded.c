/* preloaded MODE: what a sampler inside the process could get wrong. */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noinline))
#define STAY(value) __asm__ volatile("" : : "r"(value) : "memory")

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long rounds_per_us = 1000;

/* It counts, since asking for the CPU time can end a time slice just before each tick. */
FRAME void burn(long microseconds)
{
	for (long i = 0, rounds = microseconds * rounds_per_us; i < rounds; i++)
		STAY(i);
}

static void calibrate(void)
{
	const long began = cpu_us();

	burn(4000);
	rounds_per_us = 1 + 4000 * rounds_per_us / (cpu_us() - began + 1);
}

FRAME void *brief(void *unused)
{
	burn(500);
	STAY(1);
	return unused;
}

FRAME int lasting(void *unused)
{
	burn(300000);
	STAY(2);
	return unused != NULL;
}

/* Equal time in one long thread and in many that live less than a tick. */
static int run_threads(void)
{
	pthread_t thread;
	thrd_t c11_thread;

	for (int i = 0; i < 600; i++)
		if (pthread_create(&thread, NULL, brief, NULL) || pthread_join(thread, NULL))
			return 1;
	return thrd_create(&c11_thread, lasting, NULL) || thrd_join(c11_thread, NULL);
}

FRAME void descend(int depth, long microseconds)
{
	char padding[10000];

	STAY(padding);
	if (depth)
		descend(depth - 1, microseconds);
	else
		burn(microseconds);
	STAY(padding);
}

FRAME void often(void)
{
	descend(100, 8100);
	STAY(1);
}

FRAME void seldom(void)
{
	descend(100, 2700);
	STAY(2);
}

/* A round is no multiple of a tick, so samples do not fall in step with it. */
static int run_deep(void)
{
	for (int i = 0; i < 100; i++) {
		often();
		seldom();
	}
	return 0;
}

static int run_child(void)
{
	prctl(PR_SET_NAME, getenv("WAY"));
	burn(40000);
	_exit(0);
}

/* Each child is named after the way in which it was started. */
static int run_children(void)
{
	char *const words[] = { "preloaded", "child", NULL };
	pid_t pid;

	setenv("PATH", "/nowhere:.", 1);
	setenv("WAY", "fork", 1);
	if (fork() == 0)
		run_child();
	if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		execle("./preloaded", "preloaded", "child", NULL, (char *[]){ "WAY=vfork", NULL });
		_exit(1);
	}
	setenv("WAY", "spawn", 1);
	posix_spawnp(&pid, "preloaded", NULL, NULL, words, environ);
	while (wait(NULL) > 0)
		continue;
	// NOLINTBEGIN(cert-env33-c)
	return system("WAY='system' preloaded child") ||
	       pclose(popen("WAY=\"popen\" preloaded child", "r"));
	// NOLINTEND(cert-env33-c)
}

FRAME void for_first(void)
{
	burn(700);
	STAY(1);
}

FRAME void for_second(void)
{
	burn(700);
	STAY(2);
}

static int visit(const char *path, const char *name, void (*work)(void))
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		return 1;
	((void (*)(void (*)(void)))dlsym(library, name))(work);
	return dlclose(library);
}

/* Two libraries from late_library.c take turns at one address, far faster than cgrec looks. */
static int run_swaps(void)
{
	for (int i = 0; i < 200; i++)
		if (visit("./first.so", "in_first", for_first) ||
		    visit("./second.so", "in_second", for_second))
			return 1;
	return 0;
}

/* NULL if this process does not have the shared memory. */
static uint32_t *find_pool(uint32_t **end)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uint32_t *start = NULL;
	char line[512];

	if (!maps)
		exit(1);
	while (!start && fgets(line, sizeof line, maps))
		if (strstr(line, "cgprof-samples"))
			sscanf(line, "%p-%p", (void **)&start, (void **)end);
	fclose(maps);
	return start;
}

static int change_user(int way)
{
	switch (way) {
	case 0:
		return setuid(1234);
	case 1:
		return setreuid(1234, 1234);
	case 2:
		return setresuid(1234, 1234, 1234);
	default:
		return (int)syscall(SYS_setuid, 1234);
	}
}

/* Only a change that cannot be undone takes the shared memory away. */
static int run_users(void)
{
	uint32_t *end;
	int status = 0;

	for (int way = 0; way < 8 && !status; way++) {
		if ((way < 4 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0)
			_exit(change_user(way % 4) || find_pool(&end));
		wait(&status);
	}
	return status || setreuid((uid_t)-1, 1234) || !find_pool(&end);
}

static int run_escapes(void)
{
	int status = 1;

	if (fork() == 0) {
		syscall(SYS_execve, "./workload", (char *[]){ "workload", "split", "300", NULL },
			(char *[]){ NULL });
		_exit(1);
	}
	wait(&status);
	return status != 0;
}

/* A wild program, which fills the shared memory with numbers that mostly look like sizes. */
static int run_scribbles(void)
{
	uint32_t *end = NULL, *start = find_pool(&end), seed = 1;

	for (int round = 0; start && round < 12; round++) {
		for (uint32_t *word = start; word < end; word++) {
			seed = seed * 1664525 + 1013904223;
			*word = seed >> (8 + seed % 29 % 24);
		}
		burn(10000);
	}
	return !start;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} modes[] = {
		{ "threads", run_threads }, { "deep", run_deep },
		{ "child", run_child },	    { "children", run_children },
		{ "swaps", run_swaps },	    { "scribbles", run_scribbles },
		{ "users", run_users },	    { "escapes", run_escapes },
	};

	calibrate();
	for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			exit(modes[i].run());
	return 98;
}
