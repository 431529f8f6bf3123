// Spends its time throwing, through a frame that has something to destroy.
#include <string>

__attribute__((noinline)) void thrower(int value)
{
	const std::string text(100, 'x');

	if (value >= 0)
		throw value + static_cast<int>(text.size());
}

__attribute__((noinline)) int catcher(int value)
{
	try {
		thrower(value);
	} catch (int caught) {
		return caught;
	}
	return 0;
}

int main(int argc, char **)
{
	for (int i = 0; i < 80000; i++)
		if (!catcher(i + argc))
			return 1;
}
