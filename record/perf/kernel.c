#include "record/perf/kernel.h"

#include "base/file.h"
#include "record/perf/refusal.h"
#include "record/system/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Bits of the word of flags after `read_format`, which older headers do not name. */
enum attr_bit {
	ATTR_KSYMBOL = 29,
};

static int open_exactly(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
			unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel writes to it on E2BIG */

	copy.size = sizeof copy;

	const int fd = (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader, flags);

	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

/* Some PMUs, such as Apple's and Intel's precise one, cannot count in guests and must be told so.
 */
int perf_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
		       unsigned long flags)
{
	struct perf_event_attr on_host = *attr;
	int fd = open_exactly(attr, pid, cpu, leader, flags);
	const int code = errno;

	if (fd >= 0 || (code != EOPNOTSUPP && code != EINVAL) || attr->type == PERF_TYPE_SOFTWARE ||
	    attr->exclude_guest || attr->exclude_host)
		return fd;
	on_host.exclude_guest = 1;
	fd = open_exactly(&on_host, pid, cpu, leader, flags);
	errno = code;
	return fd;
}

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
	return perf_open_in_group(attr, pid, cpu, -1, flags);
}

int perf_try(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	CLEANUP(file_closep) const int fd = perf_open(attr, pid, cpu, 0);

	return fd < 0 ? errno : 0;
}

struct perf_event_attr perf_silent_attr(void)
{
	/* With no period it takes no sample. PERF_COUNT_SW_DUMMY came only with Linux 3.12. */
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_EMULATION_FAULTS,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

static void set_attr_bit(struct perf_event_attr *attr, enum attr_bit bit)
{
	uint8_t *flags = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) + 8;

	flags[bit / 8] |= (uint8_t)(1 << (HOST_IS_BIG_ENDIAN ? 7 - bit % 8 : bit % 8));
}

void perf_attr_add_features(struct perf_event_attr *attr, unsigned features)
{
	if (features & (FEATURE_DUMPS | FEATURE_VECTOR_LENGTH)) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch_perf_mask(machine_kernel_arch());
		attr->sample_stack_user = sizeof(uint64_t);
	}
	if (features & FEATURE_VECTOR_LENGTH)
		attr->sample_regs_user |=
			REGISTER_BIT(machine_kernel_arch()->vector_length_register);
	if (features & FEATURE_MMAP2)
		attr->mmap2 = 1;
	if (features & FEATURE_CLOCK) {
		attr->use_clockid = 1;
		attr->clockid = CLOCK_MONOTONIC;
	}
	if (features & FEATURE_SWITCHES)
		attr->context_switch = 1;
	if (features & FEATURE_KERNEL_SYMBOLS)
		set_attr_bit(attr, ATTR_KSYMBOL);
}

static int try_features(unsigned features)
{
	struct perf_event_attr attr = perf_silent_attr();

	perf_attr_add_features(&attr, features);
	return perf_try(&attr, 0, -1);
}

static unsigned features_of(const struct arch *kernel)
{
	if (kernel && kernel->vector_length_register)
		return FEATURE_ALL;
	return FEATURE_ALL - FEATURE_VECTOR_LENGTH - (kernel ? 0 : FEATURE_DUMPS);
}

bool perf_abilities_find(struct perf_abilities *abilities, struct error *error)
{
	const unsigned wanted = features_of(machine_kernel_arch());
	struct perf_event_attr attr = perf_silent_attr();
	const int code = perf_try(&attr, 0, -1);

	*abilities = (struct perf_abilities){ 0 };
	if (code)
		return refusal_explain(&(struct refusal){ .code = code, .attr = &attr }, error);
	attr.exclude_kernel = 0;
	abilities->kernel = perf_try(&attr, 0, -1) == 0;
	if (try_features(wanted) == 0) {
		abilities->features = wanted;
		return true;
	}
	for (unsigned feature = 1; feature <= wanted; feature <<= 1)
		if ((feature & wanted) && try_features(feature) == 0)
			abilities->features |= feature;
	return true;
}

int64_t perf_setting(const char *name, int64_t otherwise)
{
	AUTO_FREE char *path = xasprintf("/proc/sys/kernel/perf_event_%s", name);
	int64_t value;

	return file_read_number(path, &value) ? value : otherwise;
}
