/* Fixed work in three functions. usage: stages MILLIONS_OF_STEPS PERCENT_MORE */
#include <stdint.h>
#include <stdlib.h>

enum {
	ROUNDS = 100
};

static volatile uint64_t result;

/* The shifts differ, so that the linker cannot fold the functions into one. */
#define STAGE(name, shift)                                                                         \
	__attribute__((noinline)) static void name(uint64_t steps)                                 \
	{                                                                                          \
		uint64_t state = result;                                                           \
                                                                                                   \
		while (steps--)                                                                    \
			state = state * 6364136223846793005u + (state >> (shift)) + 1;             \
		result = state;                                                                    \
	}

STAGE(parse, 33)
STAGE(plan, 31)
STAGE(emit, 29)

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	const uint64_t percent = strtoull(argv[1], NULL, 10) * 1000000 / ROUNDS / 100;
	const uint64_t more = strtoull(argv[2], NULL, 10);

	for (unsigned round = 0; round < ROUNDS; round++) {
		parse(50 * percent);
		plan((30 + more) * percent);
		emit(20 * percent);
	}
	return 0;
}
