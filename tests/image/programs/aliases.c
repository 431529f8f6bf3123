/* Names as a C library has them: several for one function, and one with no size. */
volatile int sink;

void __library_release(void)
{
	sink = 1;
}

void release(void) __attribute__((weak, alias("__library_release")));
static void drop(void) __attribute__((used, alias("__library_release")));
__asm__(".symver __library_release, rid@OLD");

__asm__(".text; .globl unsized; .type unsized, %function; unsized: nop; nop");

static __attribute__((used)) void hidden(void)
{
	sink = sink * 3 + 2;
}
