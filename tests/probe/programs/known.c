/* Each line that ends in "runs N" runs exactly N times, and each "SPEC hits N" holds as well. */
#include <stdlib.h>

#define OWN_FRAME __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

struct node {
	struct node *next;
	int value;
};

volatile int sink, rounds = 100;

OWN_FRAME void note(int value)
{
	sink += value;
}

/* scale hits 234, scale@return hits 234 */
INLINED int scale(int value)
{
	sink = value; /* runs 234 */
	if (value & 1)
		note(value); /* runs 117 */
	return value * 3 + sink;
}

/* classify hits 100, classify@return hits 100, classify@note hits 55, classify@scale hits 34 */
OWN_FRAME int classify(int value)
{
	int unused = 7;
	int result = value * sink + (sink >> 2) + value / 7; /* runs 100 */

	if (value % 3 == 0)
		return scale(value); /* runs 34 */
	if (value >= 92) {
		note(1); /* runs 5 */
		return result;
	}
	(void)unused;
	if (value < 75)
		note(result + sink * value); /* runs 50 */
	return result ^ sink;		     /* runs 61 */
}

/* walk hits 3, walk@'at=at->next' hits 30, walk@return hits 3 */
OWN_FRAME int walk(const struct node *at)
{
	int total = sink; /* runs 3 */

	while (at) {
		total += at->value * sink; /* runs 30 */
		note(total);		   /* runs 30 */
		at = at->next;
	}
	return total - sink; /* runs 3 */
}

/* pick hits 100, pick@return hits 100 */
OWN_FRAME void pick(int value)
{
	switch (value % 6) {
	case 0:
		note(11); /* runs 17 */
		sink = 1;
		break;
	case 1:
		sink -= 12; /* runs 17 */
		break;
	case 2:
		sink += 13; /* runs 17 */
		break;
	case 3:
		sink ^= 14;
		break;
	case 4:
		sink *= 15; /* runs 16 */
		break;
	}
	note(value); /* runs 100 */
}

/* unrolled@note hits 4 */
OWN_FRAME void unrolled(void)
{
	for (int i = 0; i < 4; i++)
		note(i); /* runs 4 */
	sink = 0;
}

OWN_FRAME __attribute__((cold)) void complain(int value)
{
	sink -= value;
}

/* split hits 100, split@return hits 100, split@complain hits 2 */
OWN_FRAME int split(int value)
{
	if (value % 50 == 7) {
		complain(value); /* runs 2 */
		sink = 3;
	}
	return sink + value; /* runs 100 */
}

/* main@scale hits 200, main@walk hits 3 */
int main(void)
{
	struct node nodes[10];

	for (int i = 0; i < 10; i++)
		nodes[i] = (struct node){ i < 9 ? &nodes[i + 1] : NULL, i };
	for (int i = 0; i < rounds; i++) {
		sink = classify(i);		/* runs 100 */
		sink = scale(i) + scale(i + 1); /* runs 100 */
		pick(i);
		sink = split(i);
	}
	for (int i = 0; i < 3; i++)
		sink = walk(nodes); /* runs 3 */
	unrolled();
	return EXIT_SUCCESS;
}
