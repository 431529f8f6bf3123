/* Functions that leave the stack by a jump. Each leaf can be reached in only one way. */
#include "work.h"

#define LEAF(name)                                                                                 \
	FRAME void name(void)                                                                      \
	{                                                                                          \
		BURN(WORK_US / 3);                                                                 \
	}

LEAF(after_direct)
LEAF(after_pointer)
LEAF(after_chain)
LEAF(after_unknown)

static void (*volatile chosen)(void);

FRAME void direct(void)
{
	after_direct();
}

FRAME void by_pointer(void)
{
	chosen();
}

FRAME void second(void)
{
	after_chain();
}

FRAME void first(void)
{
	second();
}

FRAME void unknown(void)
{
	after_unknown();
}

FRAME long descend(unsigned depth);

FRAME long hop(unsigned depth)
{
	return descend(depth - 1);
}

/* Deeper than a dump, with a tail call at each level. */
long descend(unsigned depth)
{
	char room[512] = { 0 };

	USE(room);
	if (!depth)
		BURN(WORK_US * 2);
	return depth ? hop(depth) + room[0] : 0;
}

int main(void)
{
	direct();
	chosen = after_pointer;
	by_pointer();
	first();
	chosen = unknown;
	chosen();
	descend(200);
	return 0;
}
