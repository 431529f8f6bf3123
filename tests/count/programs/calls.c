/* Scenes whose calls are known by construction: calls SCENE [COUNT]. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

enum {
	THREADS = 4
};

static volatile int sink;
static volatile sig_atomic_t alarms;
static int count = 1000;
static jmp_buf landing;
static char **words;

static KEPT void leaf(void)
{
	sink = 1;
}

static KEPT int fib(int n)
{
	if (n < 2)
		return n;

	const int sum = fib(n - 1) + fib(n - 2);

	sink = sum;
	return sum;
}

static KEPT void *repeat(void *unused)
{
	for (int i = 0; i < count; i++)
		leaf();
	return unused;
}

static KEPT void scene_fib(void)
{
	printf("%d\n", fib(20));
}

static KEPT void scene_repeat(void)
{
	repeat(NULL);
	sink = 0;
}

static KEPT void scene_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, repeat, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static KEPT void scene_fork(void)
{
	repeat(NULL);

	const pid_t child = fork();

	repeat(NULL);
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
	sink = 0;
}

/* The child begins only once its parent has gone. */
static KEPT void scene_orphan(void)
{
	int ends[2];
	char byte;

	if (pipe(ends) != 0 || fork() != 0)
		return;
	close(ends[1]);
	if (read(ends[0], &byte, 1) == 0 && usleep(150000) == 0)
		repeat(NULL);
	_exit(0);
}

static KEPT void scene_exec(void)
{
	repeat(NULL);
	execl(words[0], words[0], "repeat", (char *)NULL);
	abort();
}

static KEPT void scene_bare_exec(void)
{
	repeat(NULL);
	execle(words[0], words[0], "repeat", (char *)NULL, (char *[]){ NULL });
	abort();
}

static KEPT void jump_out(void)
{
	leaf();
	longjmp(landing, 1);
}

static KEPT void jump_out_too(void)
{
	leaf();
	longjmp(landing, 1);
}

static KEPT void scene_longjmp(void)
{
	static void (*volatile const jumpers[])(void) = { jump_out, jump_out_too };

	for (volatile int i = 0; i < count; i++)
		if (!setjmp(landing))
			jumpers[i % 2]();
	leaf();
	sink = 0;
}

static KEPT void scene_crash(void)
{
	repeat(NULL);
	raise(SIGSEGV);
	sink = 0;
}

static KEPT void scene_kill(void)
{
	repeat(NULL);
	raise(SIGKILL);
	sink = 0;
}

static KEPT void in_handler(void)
{
	alarms++;
}

static KEPT void handler(int number)
{
	in_handler();
	sink = number;
}

static KEPT void scene_signals(void)
{
	long calls = 0;

	signal(SIGALRM, handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	for (; alarms < 50; calls++)
		leaf();
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", calls, (int)alarms);
}

static KEPT double weigh(double a, double b, double c, int d, int e, int f, int g, int h, int i)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

static KEPT void scene_arguments(void)
{
	const int n = count;

	printf("%.1f\n", weigh(n + .5, n + 1., n + 2., n + 3, n + 4, n + 5, n + 6, n + 7, n + 8));
}

/* Waits for a line before its calls, and for another after them. */
static KEPT void scene_wait(void)
{
	printf("ready %d %d\n", (int)getpid(), (int)getppid());
	fflush(stdout);
	getchar();
	scene_threads();
	puts("done");
	fflush(stdout);
	getchar();
}

int main(int word_count, char **given)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "fib", scene_fib },	      { "repeat", scene_repeat },
		{ "threads", scene_threads }, { "fork", scene_fork },
		{ "exec", scene_exec },	      { "bare-exec", scene_bare_exec },
		{ "longjmp", scene_longjmp }, { "crash", scene_crash },
		{ "kill", scene_kill },	      { "signals", scene_signals },
		{ "wait", scene_wait },	      { "arguments", scene_arguments },
		{ "orphan", scene_orphan },
	};

	words = given;
	if (word_count > 2)
		count = (int)strtol(words[2], NULL, 10);
	for (size_t i = 0; word_count > 1 && i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(words[1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
