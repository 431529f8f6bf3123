// Two blocks on one line, in a function that is inlined into one with a mangled name.
namespace work
{

volatile unsigned sink;

static inline __attribute__((always_inline)) void step(unsigned i)
{
	// clang-format off
	if (i & 1) sink = sink / (i | 1) + 1; else sink = sink % (i | 3) + i;
	// clang-format on
}

__attribute__((noinline)) void spin(unsigned count)
{
#pragma clang loop unroll(disable)
	for (unsigned i = 0; i < count; i++)
		step(i);
}

} // namespace work

int main(int argc, char **)
{
	work::spin(argc * 60000000u);
}
