/*
 * A preloaded library that makes perf_event_open act as on another machine.
 *
 *   KERNEL=306  refuses what Linux 3.6 did not know, and so on
 *   PMU=works   gives cycles, which are really the timer
 *   PMU=silent  gives cycles that never interrupt
 *   PMU=counts  refuses to sample cycles, as a driver does that knows it has no interrupt
 *   STOPS=late  takes 50 ms after it has turned an event off, as a busy machine may
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

long syscall(long number, ...);
int ioctl(int fd, unsigned long request, void *argument);

static bool is_set(const char *name, const char *value)
{
	const char *text = getenv(name);

	return text && strcmp(text, value) == 0;
}

static int refusal_of(const struct perf_event_attr *attr, int version, unsigned long flags)
{
	const uint64_t bits = ((const uint64_t *)&attr->read_format)[1];
	const int known_bits = version >= 512	? 35
			       : version >= 501 ? 31
			       : version >= 403 ? 27
			       : version >= 401 ? 26
			       : version >= 316 ? 25
			       : version >= 307 ? 23
						: 21;

	if ((version < 307 && attr->sample_regs_user) || (version < 401 && attr->clockid))
		return E2BIG;
	if (bits >> known_bits || (version < 600 && attr->read_format >> 4) ||
	    (version < 312 && attr->sample_type >> 16) || (version < 314 && flags >> 3))
		return EINVAL;
	if (version < 312 && attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config >= PERF_COUNT_SW_DUMMY)
		return ENOENT;
	return 0;
}

static int adapt(struct perf_event_attr *attr, unsigned long flags)
{
	const char *kernel = getenv("KERNEL");

	if (attr->type == PERF_TYPE_HARDWARE && getenv("PMU")) {
		if (is_set("PMU", "counts"))
			return EOPNOTSUPP;
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config =
			is_set("PMU", "works") ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
	}
	return kernel ? refusal_of(attr, atoi(kernel), flags) : 0;
}

long syscall(long number, ...)
{
	long (*const real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open) {
		const int code = adapt((struct perf_event_attr *)words[0], (unsigned long)words[4]);

		if (code) {
			errno = code;
			return -1;
		}
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ioctl(int fd, unsigned long request, void *argument)
{
	const int result = (int)syscall(SYS_ioctl, fd, request, argument, 0L, 0L, 0L);

	if (request == PERF_EVENT_IOC_DISABLE && is_set("STOPS", "late"))
		nanosleep(&(struct timespec){ .tv_nsec = 50 * 1000 * 1000 }, NULL);
	return result;
}
