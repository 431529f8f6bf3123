// workers ROUNDS: threads that share a map of strings, and now and then throw.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace
{
std::mutex lock;
std::map<std::string, unsigned> counts;

std::string spell(unsigned number)
{
	if (number % 512 == 0)
		throw std::range_error("round");
	return "a word too long to be kept inline " + std::to_string(number % 997);
}

void work(unsigned seed, long rounds)
{
	for (; rounds; rounds--) {
		std::vector<std::string> words;

		for (int i = 0; i < 200; i++) {
			try {
				words.push_back(spell((seed = seed * 1103515245 + 12345) >> 8));
			} catch (const std::range_error &error) {
				words.emplace_back(error.what());
			}
		}
		std::sort(words.begin(), words.end());

		const std::lock_guard<std::mutex> guard(lock);

		for (const auto &word : words)
			counts[word]++;
	}
}
} // namespace

int main(int argc, char **argv)
{
	std::vector<std::thread> threads;

	for (unsigned seed = 0; seed < 3; seed++)
		threads.emplace_back(work, seed, strtol(argv[argc - 1], nullptr, 10));
	for (auto &thread : threads)
		thread.join();
	return counts.empty();
}
