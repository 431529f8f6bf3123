/* Has the symbols of a Python of version VERSION, but its structures go in a circle. */
#include <time.h>

#ifndef VERSION
#define VERSION 0x030b00f0
#endif

const unsigned long Py_Version = VERSION;

#ifdef DESCRIPTION
struct {
	char cookie[8];
	unsigned long long words[100];
} _PyRuntime = { "xdebugpy", { DESCRIPTION } };
#else
#define FOUR(word) word, word, word, word
void *_PyRuntime[64] = { FOUR(FOUR(FOUR(_PyRuntime))) };
#endif

#ifdef DEBUG
int _Py_NegativeRefcount;
#endif

const char *Py_GetVersion(void)
{
	return "";
}

static void work(int depth)
{
	if (depth)
		work(depth - 1);
	while (clock() < CLOCKS_PER_SEC / 8)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

void _PyEval_EvalFrameDefault(void)
{
	work(4);
}

int main(void)
{
	_PyEval_EvalFrameDefault();
	return 0;
}
