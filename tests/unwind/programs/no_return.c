/* No function here returns, so each runs straight on into the next. */
#include "work.h"

static FRAME _Noreturn void leaf(int status)
{
	BURN(WORK_US);
	exit(status);
}

static FRAME _Noreturn void inner(int count)
{
	const int pid = getpid();

	leaf(pid + count == getppid());
}

int main(int argc, char **argv)
{
	(void)argv;
	inner(argc);
}
