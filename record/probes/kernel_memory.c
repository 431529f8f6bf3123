#include "record/probes/kernel_memory.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#define BOOST_PATH "/proc/sys/vm/watermark_boost_factor"

enum {
	MEMINFO_SIZE_LIMIT = 64 * 1024,
	/* A new instance has a buffer for each CPU, and before Linux 6.6 files for every event. */
	NEW_BUFFER_SIZE = 1408 * 1024,
	NEW_INSTANCE_SIZE = 8 * 1024 * 1024,
	SAMPLER_RINGS_SIZE = 4 * 1024 * 1024, /* on a small machine */
	BOOST_ROOM = 16 * 1024 * 1024,	      /* two page blocks of 32-bit ARM */
};

static uint64_t bytes_of(const char *meminfo, const char *key)
{
	const char *found = strstr(meminfo, key);

	return found ? 1024 * strtoull(found + strlen(key), NULL, 10) : 0;
}

/*
 * MemAvailable would mislead: it counts the contiguous area (CMA), which takes only movable pages
 * and is a quarter of a small board's memory, and an instance's files, which cannot be reclaimed.
 */
uint64_t kernel_memory_spare(void)
{
	CLEANUP(buffer_fini) struct buffer info = { 0 };
	struct error ignored;

	file_read_all("/proc/meminfo", MEMINFO_SIZE_LIMIT, &info, &ignored);

	const char *text = buffer_text(&info);
	const uint64_t unused = bytes_of(text, "MemFree:");
	const uint64_t with_cache =
		unused + bytes_of(text, "Active(file):") + bytes_of(text, "Inactive(file):");

	/* All of the area that is in use may be cache. */
	return MAX(unused - MIN(unused, bytes_of(text, "CmaFree:")),
		   with_cache - MIN(with_cache, bytes_of(text, "CmaTotal:")));
}

static bool set_boost(int folder, const char *factor)
{
	CLEANUP(file_closep) const int fd = openat(folder, BOOST_PATH, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && file_write_all(fd, factor, strlen(factor)) == 0;
}

/*
 * When the kernel's own memory grows into a new page block, boost_watermark() in mm/page_alloc.c
 * holds back a whole block for a moment. With less than that free, any allocation is out of memory.
 */
static bool suspend_boost(const struct record_options *options, struct watchdog *restorer,
			  struct error *error)
{
	char factor[32];

	if (!file_read_line(BOOST_PATH, factor, sizeof factor) || text_equal(factor, "0"))
		return true;
	if (!watchdog_start(restorer, set_boost, AT_FDCWD, factor, error))
		return false;
	if (!set_boost(AT_FDCWD, "0")) {
		error_set(error, "memory is so short that ftrace could set off the OOM killer");
		return error_remedy(error, "run: sudo sysctl vm.watermark_boost_factor=0");
	}
	if (!options->quiet)
		print_notice("memory is short, so vm.watermark_boost_factor is 0 until the "
			     "recording ends");
	return true;
}

bool kernel_memory_prepare(const struct record_options *options, struct watchdog *restorer,
			   struct error *error)
{
	const bool samples = record_options_sample_time(options);
	const uint64_t spare = kernel_memory_spare();
	const uint64_t needed = NEW_INSTANCE_SIZE + (samples ? SAMPLER_RINGS_SIZE : 0u) +
				NEW_BUFFER_SIZE * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);

	if (spare >= needed)
		return spare >= needed + BOOST_ROOM || suspend_boost(options, restorer, error);
	error_set(error, "counting kernel calls needs about %s, and the kernel can spare only %s",
		  number_format_size(needed).text, number_format_size(spare).text);
	return error_remedy(error, "free some memory, or %s",
			    samples ? "sample time in another recording"
				    : "count a few functions with -a --probe");
}
