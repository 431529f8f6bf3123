#include "record/system/machine.h"

#include "arch/host.h"
#include "base/clock.h"
#include "base/file.h"
#include "libsample/facts.h"
#include "record/system/cpu_info.h"

#include <config.h>
#include <sys/personality.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
	/* /proc/cpuinfo is slow to make, and the first CPUs tell enough where all are alike. */
	CPU_INFO_SIZE_LIMIT = 16 * 1024
};

/* Under linux32, uname would hide a 64-bit kernel. */
static struct utsname true_system_name(void)
{
	const int persona = personality(0xffffffff);
	const bool disguised = persona >= 0 && (persona & PER_MASK) == PER_LINUX32;
	struct utsname name = { 0 };

	if (disguised)
		personality((unsigned)(persona & ~PER_MASK));
	uname(&name);
	if (disguised)
		personality((unsigned)persona);
	return name;
}

const struct arch *machine_kernel_arch(void)
{
	const struct utsname name = true_system_name();
	const struct arch *arch = arch_by_name(name.machine);

	/* MIPS has one name for both byte orders. */
	return arch && arch->shares_elf_machine && HOST_IS_BIG_ENDIAN ? NULL : arch;
}

static bool read_cpu_list(const char *path, id_list *cpus)
{
	struct error ignored;
	char line[4096];

	return file_read_line(path, line, sizeof line) && id_list_parse_cpus(line, cpus, &ignored);
}

void machine_list_present_cpus(id_list *present)
{
	if (!read_cpu_list("/sys/devices/system/cpu/present", present))
		machine_list_cpus(present);
}

void machine_list_cpus(id_list *online)
{
	if (read_cpu_list("/sys/devices/system/cpu/online", online))
		return;
	online->count = 0;
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_ONLN); cpu < MAX(count, 1); cpu++)
		vector_push(online, (uint32_t)cpu);
}

static uint64_t machine_pointer_mask(void)
{
#ifdef HOST_SIGNS_POINTERS
	return host_pointer_mask();
#else
	return 0;
#endif
}

static uint64_t highest_cpu_speed(const id_list *cpus)
{
	int64_t highest = 0, khz;

	vector_for_each(cpu, cpus) {
		AUTO_FREE char *path =
			xasprintf("/sys/devices/system/cpu/cpu%u/cpufreq/cpuinfo_max_freq", *cpu);

		if (file_read_number(path, &khz))
			highest = MAX(highest, khz);
	}
	return (uint64_t)highest;
}

static void queue_cpu_facts(struct event_queue *queue)
{
	CLEANUP(file_fclosep) FILE *file = fopen("/proc/cpuinfo", "re");
	AUTO_FREE char *text = xcalloc(1, CPU_INFO_SIZE_LIMIT + 1);
	CLEANUP(vector_fini) id_list cpus = { 0 };

	text[file ? fread(text, 1, CPU_INFO_SIZE_LIMIT, file) : 0] = '\0';
	machine_list_cpus(&cpus);

	const struct cpu_info info = cpu_info_parse(text);
	const uint64_t khz = highest_cpu_speed(&cpus);

	event_queue_add_number(queue, FACT_CPU_COUNT, cpus.count);
	if (info.model[0])
		event_queue_add_text(queue, FACT_CPU_MODEL, info.model);
	if (khz || info.khz)
		event_queue_add_number(queue, FACT_CPU_KHZ, khz ? khz : info.khz);
}

void machine_queue_facts(struct event_queue *queue)
{
	const struct utsname name = true_system_name();
	const struct arch *arch = machine_kernel_arch();
	const uint64_t pointer_mask = machine_pointer_mask();

	event_queue_add_text(queue, FACT_RECORDER, "cgrec " PACKAGE_VERSION);
	event_queue_add_number(queue, FACT_WALL_CLOCK, clock_read_ns(CLOCK_REALTIME));
	event_queue_add_text(queue, FACT_HOST, name.nodename);
	event_queue_add_text(queue, FACT_KERNEL, name.release);
	event_queue_add_text(queue, FACT_ARCH, arch ? arch->name : name.machine);
	event_queue_add_number(queue, FACT_WORD_SIZE, arch ? arch->word_size : sizeof(long));
	event_queue_add_number(queue, FACT_BIG_ENDIAN, HOST_IS_BIG_ENDIAN);
	event_queue_add_number(queue, FACT_PAGE_SIZE, (uint64_t)sysconf(_SC_PAGESIZE));
	if (pointer_mask)
		event_queue_add_number(queue, FACT_POINTER_MASK, pointer_mask);
	queue_cpu_facts(queue);
}
