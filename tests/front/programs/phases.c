/* A server that spins in serve_early() until the file "later" exists, then in serve_late(). */
#include <stdio.h>
#include <unistd.h>

static volatile unsigned sink;

static void serve_early(void)
{
	for (unsigned i = 0; i < 300000; i++)
		sink += i;
}

static void serve_late(void)
{
	for (unsigned i = 0; i < 300000; i++)
		sink ^= i;
}

static void handle_request(void)
{
	if (access("later", F_OK) == 0)
		serve_late();
	else
		serve_early();
}

int main(void)
{
	puts("server is up");
	fflush(stdout);
	while (access("quit", F_OK) != 0) {
		handle_request();
		usleep(4000);
	}
	return 7;
}
