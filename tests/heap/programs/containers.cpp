// Allocates as ordinary C++ does.
#include <cstdio>
#include <list>
#include <vector>

int main()
{
	std::list<std::vector<int>> rows;

	for (int i = 0; i < 5000; i++) {
		if (i % 70 == 0)
			rows.emplace_back();
		rows.back().push_back(i);
	}
	std::printf("%zu\n", rows.size());
}
