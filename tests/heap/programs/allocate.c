/* Allocations whose totals are known. The first argument names the case. */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))
#define UNIT ((size_t)65536) /* a whole number of pages everywhere */

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;
static char **words;

static inline __attribute__((always_inline)) void *keep(void *block)
{
	return kept = block;
}

FRAME void small(void)
{
	for (int i = 0; i < 20000; i++)
		free(keep(malloc(32)));
}

FRAME void large(void)
{
	for (int i = 0; i < 100; i++)
		free(keep(malloc(100000)));
}

FRAME void leak(void)
{
	for (int i = 0; i < 200; i++)
		keep(calloc(10, 1000));
}

FRAME void peak(void)
{
	keep(memset(malloc(20000000), 1, 20000000));
	usleep(200000);
	free(kept);
	kept = NULL;
}

static void known(void)
{
	small();
	large();
	leak();
	peak();
}

/* Each size has a third of the bytes, in a pattern that a fixed interval would lock on to. */
#define SIZED(size)                                                                                \
	FRAME void of_##size(void)                                                                 \
	{                                                                                          \
		for (int i = 0; i < 16384 / (size); i++)                                           \
			free(keep(malloc(size)));                                                  \
	}
SIZED(64)
SIZED(4096)
SIZED(16384)

static void pattern(void)
{
	for (int i = 0; i < 4000; i++) {
		of_64();
		of_4096();
		of_16384();
	}
}

FRAME void relatives(void)
{
	void *block;

	keep(malloc(1));
	keep(calloc(2, 5));
	keep(memalign(64, 100));
	CHECK(posix_memalign(&block, 64, 1000) == 0);
	keep(block);
	keep(aligned_alloc(16, 10000));
	keep(valloc(100000));
	keep(reallocarray(NULL, 1000, 1000));
	keep(strdup(words[1])); /* "relatives" has ten bytes */
}

FRAME void grow(void)
{
	keep(malloc(10));
	keep(realloc(kept, 300000));
	keep(realloc(kept, 700));
	CHECK(!realloc(kept, too_much));
}

static void *free_all(void *list)
{
	for (void *next; list; list = next) {
		next = *(void **)list;
		free(list);
	}
	return NULL;
}

FRAME void *hand_over(void *unused)
{
	void *list = unused;
	pthread_t other;

	for (int i = 0; i < 5000; i++) {
		void **item = malloc(100);

		*item = list;
		list = item;
	}
	keep(malloc(77));
	pthread_create(&other, NULL, free_all, list);
	pthread_join(other, NULL);
	return NULL;
}

static void threads(void)
{
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, hand_over, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

FRAME char *map(size_t size, int protection)
{
	return keep(mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

FRAME void remap(char *start)
{
	keep(mremap(start, 3 * UNIT, 50 * UNIT, MREMAP_MAYMOVE));
}

FRAME void commit(char *start)
{
	CHECK(mprotect(start, 2 * UNIT, PROT_READ | PROT_WRITE) == 0);
	CHECK(mprotect(start, 4 * UNIT, PROT_READ | PROT_WRITE) == 0);
}

static void mappings(void)
{
	munmap(map(10 * UNIT, PROT_READ | PROT_WRITE) + UNIT, 4 * UNIT);
	remap(map(3 * UNIT, PROT_READ | PROT_WRITE));
	commit(map(1000 * UNIT, PROT_NONE));
}

FRAME void in_child(void)
{
	keep(malloc(5000));
}

FRAME void before_exec(void)
{
	keep(malloc(600));
}

static void family(void)
{
	char command[4200];

	leak();
	if (fork() == 0) {
		free(kept);
		in_child();
		_exit(0);
	}
	wait(NULL);
	if (fork() == 0) {
		before_exec();
		execle(words[0], words[0], "in_child", NULL, (char *[]){ NULL });
	}
	wait(NULL);
	snprintf(command, sizeof command, "%s in_child", words[0]);
	CHECK(system(command) == 0);
}

static void plugins(void)
{
	small();
	for (char **name = words + 2; *name; name++) {
		void *library = dlopen(*name, RTLD_NOW);

		CHECK(library);
		((void (*)(void))dlsym(library, "run"))();
		dlclose(library);
	}
}

FRAME int descend(int depth)
{
	volatile char room[1000];

	room[0] = depth ? (char)descend(depth - 1) : !keep(malloc(333));
	return room[0];
}

static void stacks(void)
{
	descend(1000);
#ifdef __GLIBC__
	static ucontext_t outer, inner;

	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = malloc(UNIT), .ss_size = UNIT };
	inner.uc_link = &outer;
	makecontext(&inner, in_child, 0);
	swapcontext(&outer, &inner);
#endif
}

/* Prints what the program can see of each call. */
static void results(void)
{
	void *block = &block;
	sigset_t mask;

	printf("%d %d\n", dlerror() != NULL, dlsym(RTLD_DEFAULT, "_Znwm") != NULL);
	feclearexcept(FE_ALL_EXCEPT);
	errno = EDOM;
	small();
	munmap(map(UNIT, PROT_READ), UNIT);
	printf("%d %d\n", errno, fetestexcept(FE_ALL_EXCEPT));
	CHECK(!keep(malloc(too_much)) && errno == ENOMEM && !keep(calloc(too_much, 4)));
	CHECK(posix_memalign(&block, 3, 10) == EINVAL && block == &block);
	CHECK(map(0, PROT_READ) == MAP_FAILED && errno == EINVAL);
	printf("%zu\n", malloc_usable_size(keep(malloc(100))));
	sigprocmask(SIG_BLOCK, NULL, &mask);
	printf("%d %d\n", sigismember(&mask, SIGTERM), dup(0));
	for (char **entry = environ; *entry; entry++)
		if (strncmp(*entry, "_=", 2) != 0 && strncmp(*entry, "CGREC_PID=", 10) != 0)
			puts(*entry);
}

static volatile int is_done;

static void *churn(void *unused)
{
	while (!is_done) {
		void *volatile block = malloc(64);

		free(block);
		usleep(0);
	}
	return unused;
}

static void map_in_handler(int number)
{
	// NOLINTNEXTLINE(bugprone-signal-handler): both are bare system calls
	munmap(mmap(NULL, UNIT, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), UNIT);
	(void)number;
}

/* Forks and signals land while other threads are in the library. */
static void turmoil(void)
{
	pthread_t ids[2];
	int status;

	signal(SIGALRM, map_in_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&ids[i], NULL, churn, NULL);
	for (int i = 0; i < 20; i++) {
		/* The bare call runs no fork handlers, and its child may only map. */
		const long child = i % 2 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (child == 0) {
			i % 2 ? in_child() : map_in_handler(0);
			_exit(0);
		}
		CHECK(waitpid((pid_t)child, &status, 0) == child && status == 0);
	}
	is_done = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(ids[i], NULL);
}

static void killed(void)
{
	leak();
	raise(atoi(words[2]));
}

static void sandbox(void)
{
	leak();
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
	for (int i = 0; i < 10; i++)
		free(keep(malloc(32)));
	syscall(SYS_exit, write(1, "alive\n", 6) != 6);
}

static void orphan(void)
{
	leak();
	kill(getppid(), SIGKILL);
	small();
	small();
	puts("alive");
}

static void secret(void)
{
	char text[] = "a secret on the stack";

	keep(text);
	keep(strdup(kept));
}

FRAME void busy(void)
{
	for (volatile int i = 0; i < 100000000; i++)
		continue;
}

static void timed(void)
{
	leak();
	busy();
}

static void await(void)
{
	while (access("go", F_OK) != 0)
		usleep(10000);
}

int main(int count, char **arguments)
{
#define CASE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(known),    CASE(pattern), CASE(relatives), CASE(grow),     CASE(threads),
		      CASE(mappings), CASE(family),  CASE(plugins),   CASE(stacks),   CASE(results),
		      CASE(turmoil),  CASE(killed),  CASE(sandbox),   CASE(in_child), CASE(orphan),
		      CASE(secret),   CASE(timed),   CASE(leak),      CASE(large),    CASE(await) };

	words = arguments;
	for (int word = 1; word < count; word++)
		for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
			if (strcmp(arguments[word], cases[i].name) == 0)
				cases[i].run();
	return 0;
}
