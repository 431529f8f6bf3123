/* Prints which of x86-64's conditional jumps are taken. Each lies in its function's first bytes. */
#include <limits.h>
#include <stdio.h>

#define CONDITIONS(X)                                                                              \
	X(o) X(no) X(b) X(ae) X(e) X(ne) X(be) X(a) X(s) X(ns) X(p) X(np) X(l) X(ge) X(le) X(g)

#define DEFINE(condition)                                                                          \
	int if_##condition(int left, int right);                                                   \
	__asm__(".pushsection .text; .type if_" #condition ", @function\n"                         \
		"if_" #condition ": cmp %esi, %edi; j" #condition " 1f\n"                          \
		"mov $0, %eax; ret; 1: mov $1, %eax; ret\n"                                        \
		".size if_" #condition ", . - if_" #condition "; .popsection");

#define PRINT(condition)                                                                           \
	printf("j" #condition " %d %d %d %d\n", if_##condition(1, 1), if_##condition(2, 1),        \
	       if_##condition(1, 2), if_##condition(INT_MIN, 1));

CONDITIONS(DEFINE)

int main(void)
{
	CONDITIONS(PRINT)
	return 0;
}
