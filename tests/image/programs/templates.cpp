// Deep inlining, with functions that have linkage names and ones that have none.
#include <algorithm>
#include <cstdio>

namespace
{
struct Key {
	int value;
	__attribute__((always_inline)) bool operator<(const Key &other) const
	{
		return value % 7 < other.value % 7;
	}
};
} // namespace

int main(int count, char **)
{
	Key keys[100];

	for (int i = 0; i < 100; i++)
		keys[i].value = i * count;
	std::sort(keys, keys + 100);
	return std::printf("%d\n", keys[count].value);
}
