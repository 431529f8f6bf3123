/*
 * With no argument, a program that does little but allocate. With one, it replaces random blocks of
 * a heap of some 50 MB for that many seconds, and prints its recorder's memory and its own.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	BLOCK_COUNT = 50000,
	REPORT_COUNT = 10,
};

static void *volatile blocks[BLOCK_COUNT];

static void repeat(int count, size_t size)
{
	while (count--)
		free(blocks[0] = malloc(size));
}

static long resident_kb(pid_t pid)
{
	char line[256];
	long size = 0;

	snprintf(line, sizeof line, "/proc/%d/status", pid);

	FILE *status = fopen(line, "r");

	while (status && fgets(line, sizeof line, status))
		if (strncmp(line, "VmRSS:", 6) == 0)
			size = strtol(line + 6, NULL, 10);
	if (status)
		fclose(status);
	return size;
}

static void churn(long seconds)
{
	const time_t start = time(NULL);

	for (long report = 1; report <= REPORT_COUNT; report++) {
		while (time(NULL) < start + seconds * report / REPORT_COUNT) {
			for (int i = 0; i < BLOCK_COUNT; i++) {
				const long index = random() % BLOCK_COUNT;

				free(blocks[index]);
				blocks[index] = calloc(1, (size_t)random() % 2000);
			}
			usleep(500000);
		}
		printf("| %ld | %ld | %ld |\n", (long)(time(NULL) - start), resident_kb(getppid()),
		       resident_kb(getpid()));
	}
}

int main(int count, char **arguments)
{
	if (count > 1) {
		churn(strtol(arguments[1], NULL, 10));
		return 0;
	}
	repeat(10000000, 32);
	repeat(4600, 100000);
	for (int i = 0; i < 2000; i++)
		blocks[i] = calloc(1, 10000);
	blocks[0] = memset(malloc(200000000), 1, 200000000);
	free(blocks[0]);
	return 0;
}
