// containers SEED ROUNDS: strings, streams, maps and exceptions, through the stock libstdc++.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

__attribute__((noinline)) static std::string spell(unsigned number)
{
	std::ostringstream text;

	text << number << '/' << number / 3.0;
	if (number % 8 == 0)
		throw std::runtime_error(text.str());
	return text.str();
}

int main(int argc, char **argv)
try {
	std::map<std::string, int> counts;
	std::vector<std::string> words;

	if (argc != 3)
		return 2;
	srand(static_cast<unsigned>(strtoul(argv[1], nullptr, 10)));
	for (long rounds = strtol(argv[2], nullptr, 10); rounds; rounds--) {
		try {
			words.push_back(spell(static_cast<unsigned>(rand()) % 1000));
			counts[words.back()]++;
		} catch (const std::runtime_error &error) {
			counts[error.what()]--;
		}
	}
	std::sort(words.begin(), words.end());
	return counts.empty();
} catch (...) {
	return 1;
}
