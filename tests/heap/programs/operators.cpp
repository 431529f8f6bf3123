// Every form of new and delete, as a program or as a library whose function is NAME.
#include <cstdint>
#include <cstdlib>
#include <new>

struct alignas(256) Wide {
	char bytes[1024];
};

static void *volatile kept;
static volatile std::size_t too_much = SIZE_MAX / 4;

template <class Type> static inline __attribute__((always_inline)) Type *keep(Type *object)
{
	kept = object;
	return object;
}

// Allocates 4,256 bytes, and holds 1,124 of them.
extern "C" __attribute__((noinline)) void NAME()
{
	delete keep(new std::uint64_t);
	delete[] keep(new char[52]);
	delete keep(new Wide);
	delete[] keep(new (std::nothrow) Wide[2]);
	keep(new (std::nothrow) char[100]);
	if (reinterpret_cast<std::uintptr_t>(keep(new Wide)) % alignof(Wide))
		std::abort();
}

extern "C" void run()
{
	try {
		keep(new char[too_much]);
		std::abort();
	} catch (const std::bad_alloc &) {
		NAME();
	}
}

int main()
{
	run();
}
