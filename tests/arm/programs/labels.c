/*
 * labels ROUNDS: an interpreter with computed gotos. With SVE, it also keeps a vector in a frame.
 * With -DBARE it needs no C library, and starts as musl does on arm64, by a jump with a null lr.
 */
#define FRAME __attribute__((noinline))

static volatile int sink;

static FRAME void work(int count)
{
	for (int i = 0; i < count; i++)
		sink += i;
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

float numbers[128];

static FRAME void keep_vector(void)
{
	const svfloat32_t kept = svld1(svptrue_b32(), numbers);

	work(9);
	svst1(svptrue_b32(), numbers + 64, kept);
}
#else
#define keep_vector() work(9)
#endif

unsigned char program[] = { 1, 2, 3, 2, 1, 0 };

static FRAME int run(int rounds)
{
	static const void *const labels[] = { &&again, &&call, &&add, &&vector };
	const unsigned char *next = program;

	goto *labels[*next++];
again:
	if (!--rounds)
		return 0;
	next = program;
	goto *labels[*next++];
add:
	sink += rounds;
	goto *labels[*next++];
call:
	work(3);
	goto *labels[*next++];
vector:
	keep_vector();
	goto *labels[*next++];
}

int main(int argc, char **argv)
{
	int rounds = 0;

	for (const char *digit = argv[argc - 1]; *digit; digit++)
		rounds = 10 * rounds + *digit - '0';
	return run(rounds) + (sink < 0);
}

#if defined BARE && defined __arm__
__asm__(".globl _start; .type _start, %function\n"
	"_start: ldr r0, [sp]; add r1, sp, #4; bl main; movs r7, #248; svc #0");
#elif defined BARE
__asm__(".globl _start\n"
	"_start: mov x29, #0; mov x30, #0; ldr x0, [sp]; add x1, sp, #8; b 1f\n"
	".space 256\n"
	"1: stp x29, x30, [sp, #-16]!; bl main; bl 2f; brk #0\n"
	"2: mov x8, #94; svc #0");
#endif
