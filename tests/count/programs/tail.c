/* Optimised, middle() ends in a jump to leaf(). */
static volatile int sink;

static __attribute__((noinline)) void leaf(int value)
{
	sink = value;
}

static __attribute__((noinline)) void middle(int value)
{
	leaf(value + sink);
}

int main(void)
{
	for (int i = 0; i < 100; i++)
		middle(i);
	return 0;
}
