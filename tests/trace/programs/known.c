/* Workloads whose answers are known, one after the other, each in processes named after it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	NAP_NS = 300 * 1000 * 1000,
	BLOCK_SIZE = 64 * 1024,
	BLOCK_COUNT = 48,
	PAGE_COUNT = 2000,
	FAILING_CALLS = 37,
};

static void check(int succeeded, const char *what)
{
	if (succeeded)
		return;
	perror(what);
	exit(1);
}

static void nap(void)
{
	check(nanosleep(&(struct timespec){ 0, NAP_NS }, NULL) == 0, "nanosleep");
}

/* 0 in the child. */
static pid_t start(const char *name)
{
	const pid_t child = fork();

	check(child >= 0, "fork");
	if (!child)
		prctl(PR_SET_NAME, name);
	return child;
}

static void wait_for_all(void)
{
	for (int status; wait(&status) > 0;)
		check(status == 0, "a child");
}

static void wait_until_asleep(pid_t pid)
{
	char path[64], state = 0;

	snprintf(path, sizeof path, "/proc/%d/stat", pid);
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		check(file && fscanf(file, "%*d %*s %c", &state) == 1, path);
		fclose(file);
		usleep(1000);
	}
}

/* "third" waits for "second", which waits for "first", which sleeps. */
static void chain(void)
{
	int upper[2] = { 0 }, lower[2] = { 0 };
	char byte = 0;

	check(pipe(upper) == 0 && pipe(lower) == 0, "pipe");
	pid_t reader = start("third");

	if (!reader)
		_exit(read(lower[0], &byte, 1) != 1);
	wait_until_asleep(reader);
	reader = start("second");
	if (!reader)
		_exit(read(upper[0], &byte, 1) != 1 || write(lower[1], &byte, 1) != 1);
	wait_until_asleep(reader);
	if (!start("first")) {
		nap();
		_exit(write(upper[1], &byte, 1) != 1);
	}
	wait_for_all();
}

static void write_blocks(const char *path)
{
	static _Alignas(4096) char block[BLOCK_SIZE];
	const int fd = open(path, O_WRONLY | O_CREAT | O_DIRECT, 0600);

	check(fd >= 0, path);
	for (int i = 0; i < BLOCK_COUNT; i++)
		check(write(fd, block, sizeof block) == sizeof block, "write");
}

static void allocate(void)
{
	const size_t size = PAGE_COUNT * (size_t)sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED, "mmap");
	madvise(pages, size, MADV_NOHUGEPAGE);
	memset(pages, 1, size);
	munmap(pages, size);
}

int main(int argc, char **argv)
{
	check(argc == 2, "give a file on a disk");
	chain();
	if (!start("sleeper")) {
		nap();
		for (int i = 0; i < FAILING_CALLS; i++)
			check(chdir("/no/such/folder") != 0, "chdir");
		_exit(0);
	}
	wait_for_all();
	if (!start("writer")) {
		write_blocks(argv[1]);
		_exit(0);
	}
	wait_for_all();
	if (!start("allocator")) {
		allocate();
		_exit(0);
	}
	wait_for_all();
	return 0;
}
