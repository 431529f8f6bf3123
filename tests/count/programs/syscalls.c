/* Makes a rare system call a thousand times: half in a child, so that a tracer has to follow. */
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) void ask_priority(void)
{
	for (int i = 0; i < 500; i++)
		syscall(SYS_getpriority, 0, 0);
}

int main(void)
{
	const pid_t child = fork();

	ask_priority();
	if (child)
		waitpid(child, NULL, 0);
	return 0;
}
