/* Spends its time in main, outer, two inlined functions and LEAF. Given an argument, it deletes
 * that. */
#include <time.h>
#include <unistd.h>

#ifndef LEAF
#define LEAF leaf
#endif
#ifndef MILLISECONDS
#define MILLISECONDS 60
#endif

#define OWN_FRAME __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

static volatile unsigned sink;

static OWN_FRAME void LEAF(void)
{
	for (unsigned i = 0; i < 1000000; i++)
		sink = sink * 3 + i;
}

static INLINED void second(void)
{
	LEAF();
	sink += 2;
}

static INLINED void first(void)
{
	second();
	sink += 1;
}

static OWN_FRAME void outer(void)
{
	while (clock() < MILLISECONDS * (CLOCKS_PER_SEC / 1000))
		first();
}

int main(int argc, char **argv)
{
	if (argc > 1)
		unlink(argv[1]);
	outer();
	return 0;
}
