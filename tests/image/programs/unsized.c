/* The test drops the sizes of these functions, as hand-written assembly does. */
void branches(volatile int *value)
{
	if (*value == 1)
		return;
	while (*value < 100)
		*value += *value & 1 ? *value * 7 : 3;
}

static __attribute__((used)) void after_return(volatile int *value)
{
	*value = *value * 3 + 2;
}
