/* Functions with identical code, of which some never run, and a true alias. */
#define SAME(linkage, name, step)                                                                  \
	linkage __attribute__((noinline)) void name(long count)                                    \
	{                                                                                          \
		for (long i = 0; i < count; i++)                                                   \
			sink += (step);                                                            \
	}

#ifndef ALIAS
#define ALIAS
#endif
#ifndef LINKAGE
#define LINKAGE
#endif

volatile long sink;

SAME(LINKAGE, direct_idle, 1)
SAME(LINKAGE, direct_ran, 1)
SAME(, pointer_idle, 3)
SAME(, pointer_ran, 3)
SAME(, unused_one, 5)
SAME(, unused_two, 5)
SAME(, real, 7)

#ifdef __cplusplus
#define nickname real
#else
void nickname(long count) __attribute__((ALIAS alias("real")));
#endif

void (*volatile pointers[])(long) = { pointer_idle, pointer_ran, unused_one, unused_two };

int main(int argc, char **argv)
{
	const long count = 100000000L * argc;

	(void)argv;
	if (argc > 5)
		direct_idle(count);
	direct_ran(count);
	pointers[1](count);
	nickname(count);
	return 0;
}
