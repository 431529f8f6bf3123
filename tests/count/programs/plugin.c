/* With NAME defined, a library; else a program that loads and unloads those that it is given. */
#ifdef NAME
void NAME(void);
void run(void);

__attribute__((noinline)) void NAME(void)
{
	__asm__ volatile("");
}

void run(void)
{
	NAME();
}
#else
#include <dlfcn.h>

int main(int count, char **words)
{
	for (int i = 1; i < count; i++) {
		void *library = dlopen(words[i], RTLD_NOW);

		((void (*)(void))dlsym(library, "run"))();
		dlclose(library);
	}
	return 0;
}
#endif
