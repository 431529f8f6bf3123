/* truth STEPS FAULTS COMMAND...: checks up to STEPS instructions, and describes FAULTS stacks. */
#include "tests/truth/checker.h"
#include "tests/truth/traced.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

/* A step is several times faster when it needs no other CPU to wake. */
static void stay_on_this_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)MAX(cpu, 0), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
}

int main(int argc, char **argv)
{
	struct error error;

	if (argc < 4) {
		fputs("usage: truth STEPS FAULTS COMMAND [ARG]...\n", stderr);
		return 2;
	}
	stay_on_this_cpu();

	const struct checker_options options = { strtoull(argv[1], NULL, 10), true,
						 (unsigned)strtoul(argv[2], NULL, 10) };
	struct target *target = traced_start(argv + 3, &error);

	if (!target) {
		error_print(&error);
		return 1;
	}
	printf("restored %" PRIu64 "\n", checker_run(target, &options));
	target->free(target);
	return 0;
}
