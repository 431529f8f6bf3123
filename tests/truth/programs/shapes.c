/*
 * shapes SEED ROUNDS [DEPTH]: calls functions with every shape of frame, in an order that SEED
 * decides. With DEPTH it does so under a frame of 100 KB, and that many of 1 KB from callers that
 * take turns.
 */
#define _GNU_SOURCE 1
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static unsigned seed;
static volatile long sink;
static jmp_buf escape;

static long any(int depth);

static FRAME unsigned draw(unsigned limit)
{
	seed = seed * 1103515245 + 12345;
	return (seed >> 16) % limit;
}

static FRAME long many_registers(int depth)
{
	const long a = any(depth), b = draw(9), c = draw(7), d = draw(5), e = draw(3);

	return a * b + c * d + e + draw(2);
}

static FRAME long large_frame(int depth)
{
	char room[5000];

	room[draw(sizeof room)] = 1;
	USE(room);
	return any(depth) + 1;
}

static FRAME long sized_frame(int depth)
{
	char *room = alloca(draw(300) + 1);

	USE(room);
	return any(depth) + 2;
}

static FRAME long realigned(int depth)
{
	_Alignas(64) char room[64];
	char more[draw(40) + 1];

	USE(room);
	USE(more);
	return any(depth) + 3;
}

static FRAME long sum(int count, ...)
{
	va_list arguments;
	long total = 0;

	va_start(arguments, count); /* NOLINT(bugprone-signal-handler): it calls nothing */
	while (count--)
		total += va_arg(arguments, int);
	va_end(arguments); /* NOLINT(bugprone-signal-handler) */
	return total;
}

static FRAME long pushed_arguments(int depth)
{
	return sum(9, 1, 2, 3, 4, 5, 6, 7, 8, depth) + any(depth);
}

static FRAME long tail_call(int depth)
{
	return draw(2) ? any(depth) : many_registers(depth);
}

static FRAME __attribute__((cold)) void rare(void)
{
	sink++;
}

static FRAME long hot_and_cold(int depth)
{
	if (draw(2)) {
		rare();
		sink = any(depth);
	}
	return sink + draw(4);
}

static FRAME _Noreturn void leave(int depth)
{
	if (depth > 0 && draw(2))
		leave(depth - 1);
	longjmp(escape, 1);
}

static FRAME long jump_out(int depth)
{
	if (!setjmp(escape))
		leave(depth);
	return 4;
}

static void handle(int number)
{
	sink = sum(1, number);
}

static FRAME long signalled(int depth)
{
	return raise(SIGUSR1) + depth;
}

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static FRAME long library(int depth)
{
	int numbers[6];
	char text[40];

	switch (draw(5)) {
	case 0:
		for (int i = 0; i < 6; i++)
			numbers[i] = (int)draw(100);
		qsort(numbers, 6, sizeof *numbers, compare);
		return numbers[0];
	case 1:
		return snprintf(text, sizeof text, "%d %.2f", depth, draw(100) / 7.0);
	case 2:
		/* Not clock_gettime(), whose retry loop a slow stepper never leaves. */
		return time(NULL);
	case 3: {
		char *copy = strdup(draw(2) ? "one" : "another");

		USE(copy);
		free(copy);
		return 0;
	}
	default:
		return strtol(draw(2) ? "1234" : "0x56", NULL, 0);
	}
}

static FRAME long any(int depth)
{
	static long (*const shapes[])(
		int) = { many_registers, large_frame,	   sized_frame, realigned, tail_call,
			 hot_and_cold,	 pushed_arguments, jump_out,	signalled, library };

	return depth ? shapes[draw(sizeof shapes / sizeof *shapes)](depth - 1) : 0;
}

static long descend(int depth);

static FRAME long by_call(int depth)
{
	return descend(depth) + 5;
}

static FRAME long by_jump(int depth)
{
	return descend(depth + (int)draw(1));
}

static FRAME long huge_frame(void)
{
	char room[100 * 1000];

	USE(room);
	return any(6) + any(6) + any(6);
}

static FRAME long descend(int depth)
{
	char room[1000];

	USE(room);
	if (!depth)
		return huge_frame() + 6;
	return (draw(2) ? by_call(depth - 1) : by_jump(depth - 1)) + 7;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	seed = (unsigned)strtoul(argv[1], NULL, 10);
	signal(SIGUSR1, handle);
	for (long rounds = strtol(argv[2], NULL, 10); rounds; rounds--)
		sink = argc > 3 ? descend((int)strtol(argv[3], NULL, 10)) : any(6);
	return 0;
}
