#include "image/store/input_clock.h"

#include "base/clock.h"
#include "base/file.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* File times lag by up to the kernel's tick. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

/* NTP may slew the wall clock by 500 ppm against perf's. */
#define DRIFT_DIVISOR 2000

/* Samples a page fault of this thread. Leaves `now` 0 where perf events are forbidden. */
static void read_perf_clock(struct input_clock *clock)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof attributes,
					      .config = PERF_COUNT_SW_PAGE_FAULTS,
					      .sample_period = 1,
					      .sample_type = PERF_SAMPLE_TIME,
					      .exclude_kernel = 1 };
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	CLEANUP(file_closep)
	const int fd =
		(int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	char *pages =
		mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return;
	clock->now_ns = clock_read_ns(CLOCK_REALTIME);
	if (mmap(pages, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == pages) {
		*(volatile char *)(pages + 2 * page) = 1;
		clock->now =
			*(volatile uint64_t *)(pages + page + sizeof(struct perf_event_header));
	}
	munmap(pages, 3 * page);
}

static void read_clock(struct input_clock *clock)
{
	clock->was_read = true;
	clock->now_ns = clock_read_ns(CLOCK_REALTIME);
	if (clock->is_monotonic)
		clock->now = clock_now_ns();
	else
		read_perf_clock(clock);
}

/* A file is made before its first event, and written after its last. A copy is made at once. */
static struct wall_span place_by_file(const struct input_clock *clock, uint64_t time)
{
	const uint64_t earliest = clock->born_ns + (time ? time - MIN(time, clock->first) : 0);
	const bool is_original = clock->born_ns && earliest + LONGEST_TICK_NS < clock->written_ns;

	return (struct wall_span){ .earliest_ns = is_original ? earliest : 0,
				   .latest_ns = clock->written_ns ?: NEVER };
}

struct wall_span input_clock_place(struct input_clock *clock, bool is_here, uint64_t time)
{
	const struct wall_span by_file = place_by_file(clock, time);

	if (!is_here || !time)
		return by_file;
	/* A pipe can bring events that are newer than the last reading. */
	if (!clock->was_read || (clock->now && time > clock->now && !clock->written_ns))
		read_clock(clock);
	if (time > clock->now)
		return by_file;

	const uint64_t age = clock->now - time, drift = age / DRIFT_DIVISOR;
	const struct wall_span by_clock = { .earliest_ns = clock->now_ns - age - drift,
					    .latest_ns =
						    clock->now_ns - age + drift + LONGEST_TICK_NS };

	/* The machine has been restarted or asleep since. */
	if (by_clock.earliest_ns - LONGEST_TICK_NS > by_file.latest_ns)
		return by_file;
	return (struct wall_span){
		.earliest_ns = by_file.earliest_ns > by_clock.latest_ns
				       ? by_clock.earliest_ns
				       : MAX(by_clock.earliest_ns, by_file.earliest_ns),
		.latest_ns = MIN(by_clock.latest_ns, by_file.latest_ns),
	};
}
