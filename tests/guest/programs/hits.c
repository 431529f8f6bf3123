/* usage: hits COUNT. Makes a rare system call so often, at a pace that no ring overflows at. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static __attribute__((noinline)) void hit(void)
{
	syscall(SYS_getpriority, 0, 0);
	usleep(2000);
	__asm__ volatile(""); /* keeps the call from becoming a jump */
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		hit();
	return 0;
}
