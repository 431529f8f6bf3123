// Throws through two functions a hundred times.
#include <stdexcept>

static volatile int sink;

extern "C" __attribute__((noinline)) void thrower()
{
	if (!sink)
		throw std::runtime_error("planned");
}

// Its call lies within the first five bytes.
extern "C" __attribute__((noinline)) int passer()
{
	thrower();
	return sink;
}

extern "C" __attribute__((noinline)) void caught()
{
	sink = 0;
}

int main()
{
	for (int i = 0; i < 100; i++) {
		try {
			passer();
		} catch (const std::runtime_error &) {
			caught();
		}
	}
	return 0;
}
