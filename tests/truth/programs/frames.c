/*
 * Frames that tempt a walk from sp and pc alone. Some have a size that depends on the way taken,
 * and each lies over the returned frames of a recursion.
 */
#include <alloca.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int sink;

static FRAME int leaf(int number)
{
	return sink += number;
}

static FRAME int recurse(int depth)
{
	char room[24];

	USE(room);
	return depth ? recurse(depth - 1) + 1 : leaf(0);
}

static FRAME int alloca_in_branch(int round)
{
	if (round & 1)
		USE(alloca(64));
	return leaf(round) + 1;
}

static FRAME int alloca_in_loop(int round)
{
	for (int i = 0; i < (round & 3); i++) {
		USE(alloca(32));
		leaf(i);
	}
	return leaf(round) + 1;
}

static FRAME int alloca_in_case(int round)
{
	switch (round & 7) {
	case 0:
		sink = 3;
		break;
	case 1:
		USE(alloca(48));
		break;
	case 2:
		sink ^= 5;
		break;
	case 3:
		sink *= 3;
		break;
	case 4:
		sink -= 9;
		break;
	default:
		sink |= 4;
	}
	return leaf(round) + 1;
}

static FRAME _Noreturn void never_return(void)
{
	for (int round = 0; round < 8; round++) {
		sink = recurse(8);
		sink = alloca_in_branch(round);
		sink = recurse(8);
		sink = alloca_in_loop(round);
		sink = recurse(8);
		sink = alloca_in_case(round);
	}
	exit(0);
}

int main(void)
{
	never_return();
}
