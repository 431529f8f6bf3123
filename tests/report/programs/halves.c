/* Runs and waits, by turns in plain code and in code through which no walk can go. */
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) void work(long wait_ns)
{
	for (int i = 0; i < 3000000; i++)
		sink++;
	nanosleep(&(struct timespec){ .tv_nsec = wait_ns }, NULL);
	sink++;
}

/* Its table puts the return address where a 1 is. */
__asm__("hidden: .cfi_startproc\n"
	"push $1\n"
	"call work\n"
	"pop %rax\n"
	"ret\n"
	".cfi_endproc");
void hidden(long wait_ns);

int main(void)
{
	for (int i = 0; i < 20; i++)
		work(200000);
	for (int i = 0; i < 3; i++)
		hidden(50000000);
	return 0;
}
