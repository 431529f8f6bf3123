#include "record/check.h"

#include "base/file.h"
#include "base/number.h"
#include "record/perf/choice.h"
#include "record/perf/pmu.h"
#include "record/perf/refusal.h"
#include "record/perf/ring_set.h"
#include "record/perf/sizing.h"
#include "record/perf/tracefs.h"
#include "record/preload/launch.h"
#include "record/system/machine.h"

#include <config.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* A check leaves what it found in `cause`, and for a gap the fix in `remedy`. */
struct check {
	const char *name;
	bool (*run)(struct error *finding);
	bool needs_perf;
};

#define found(finding, ...) (error_fill(finding, 0, __VA_ARGS__), true)

static bool check_perf(struct error *finding)
{
	struct perf_abilities abilities;

	return perf_abilities_find(&abilities, finding) &&
	       found(finding, "kernel.perf_event_paranoid is %" PRId64 ", up to %" PRId64 " Hz",
		     perf_setting("paranoid", 0), perf_setting("max_sample_rate", 0));
}

static bool check_pmu(struct error *finding)
{
	const enum pmu_state state = pmu_examine();

	error_set(finding, "this machine %s", pmu_state_text(state));
	if (state == PMU_ABSENT)
		return error_remedy(finding, "none is needed, as cgrec uses the timer; a virtual "
					     "machine gets a PMU from QEMU's -cpu host");
	if (state == PMU_SILENT)
		return error_remedy(finding, "none is needed, as cgrec uses the timer; the device "
					     "tree must give the PMU's interrupt");
	return true;
}

static bool check_dumps(struct error *finding)
{
	struct perf_abilities abilities;

	return perf_abilities_find(&abilities, finding) &&
	       choice_is_possible(&(struct record_options){ .call_graph = CALL_GRAPH_AUTO },
				  &abilities, finding) &&
	       found(finding, "call graphs need no frame pointers");
}

static bool check_mlock(struct error *finding)
{
	struct perf_request request = { .attr = { .freq = 1, .sample_freq = DEFAULT_FREQUENCY },
					.counter.call_graph = CALL_GRAPH_AUTO };
	CLEANUP(ring_set_fini) struct ring_set rings = { 0 };
	CLEANUP(vector_fini) id_list cpus = { 0 };
	struct error ignored;

	machine_list_cpus(&cpus);

	struct ring_wish wish = { sizing_ring(&(request_list){ &request, 1 }, cpus.count), true };

	if (ring_set_init(&rings, &cpus, wish, finding))
		return found(finding, "%zu rings of %s, with dumps of %s", cpus.count,
			     number_format_size(wish.size).text,
			     number_format_size(sizing_dump(&request, wish.size)).text);
	wish.exact = false;
	if (ring_set_init(&rings, &cpus, wish, &ignored)) {
		const struct error refusal = *finding;

		error_set(finding, "%s, so they will be of %s", refusal.cause,
			  number_format_size(rings.rings.items[0].size).text);
		error_remedy(finding, "%s", strstr(refusal.remedy, "run:") ?: refusal.remedy);
	}
	return false;
}

static bool try_event(bool kernel, bool every_task, struct error *finding)
{
	struct perf_event_attr attr = perf_silent_attr();
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);
	attr.exclude_kernel = !kernel;

	const int code = perf_try(&attr, every_task ? -1 : 0, (int)cpus.items[0]);

	return !code || refusal_explain(&(struct refusal){ code, &attr, "cpu-clock",
							   .every_task = every_task },
					finding);
}

static bool check_kernel(struct error *finding)
{
	return try_event(true, false, finding) && found(finding, "stacks go on into the kernel");
}

static bool check_whole_system(struct error *finding)
{
	return try_event(false, true, finding) && found(finding, "-a, -C and -G work");
}

static bool check_off_cpu(struct error *finding)
{
	struct perf_abilities abilities;

	return perf_abilities_find(&abilities, finding) &&
	       choice_is_possible(&(struct record_options){ .off_cpu = true }, &abilities,
				  finding) &&
	       found(finding, abilities.kernel ? "every wait is timed, and has its stack"
					       : "every wait is timed, and its stack is sampled");
}

static bool check_kernel_symbols(struct error *finding)
{
	CLEANUP(file_fclosep) FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512];

	if (!symbols) {
		error_set(finding, "there is no /proc/kallsyms");
		return error_remedy(finding, "build the kernel with CONFIG_KALLSYMS=y");
	}
	while (fgets(line, sizeof line, symbols))
		if (strstr(line, " T ") && strtoull(line, NULL, 16))
			return found(finding, "/proc/kallsyms shows addresses");
		else if (strstr(line, " T "))
			break;
	error_set(finding, "/proc/kallsyms hides its addresses");
	return error_remedy(finding,
			    "run: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
}

static bool check_tracefs(struct error *finding)
{
	const char *events = tracefs_find_events(finding);

	return events && found(finding, "tracepoints are in %s", events);
}

static bool check_probe_kind(const char *kind, const char *option, struct error *finding)
{
	struct perf_event_attr attr = { .disabled = 1 };

	if (!WITH_PROBES) {
		error_set(finding, "this cgrec was built without probes");
		return error_remedy(finding, "build it without --disable-probes");
	}
	if (!pmu_find_type(kind, &attr.type)) {
		error_set(finding, "this kernel has no %s events", kind);
		return error_remedy(finding, "use Linux 4.17 or later, built with %s=y", option);
	}
	/* It names no place, so it fails either way; but privilege is checked first. */
	if (perf_try(&attr, 0, -1) == EINVAL)
		return found(finding, "--probe can use %ss", kind);
	error_set(finding, "%ss need privilege", kind);
	return error_remedy(finding, "run cgrec with sudo");
}

static bool check_user_probes(struct error *finding)
{
	return check_probe_kind("uprobe", "CONFIG_UPROBE_EVENTS", finding);
}

static bool check_kernel_probes(struct error *finding)
{
	return check_probe_kind("kprobe", "CONFIG_KPROBE_EVENTS", finding);
}

static bool check_preload(struct error *finding)
{
	AUTO_FREE char *library = launch_find_library(finding);
	const uint64_t tick_ns = library ? launch_find_tick_ns(finding) : 0;

	return tick_ns && found(finding, "commands can be sampled with no perf events, at %u Hz",
				(unsigned)((NS_PER_SECOND + tick_ns / 2) / tick_ns));
}

static void print_finding(const char *name, bool allowed, const struct error *finding)
{
	printf("%-15s %-4s %s\n", name, allowed ? "yes" : "no", finding->cause);
	if (!allowed && finding->remedy[0])
		printf("%-20s fix: %s\n", "", finding->remedy);
}

void check_print(void)
{
	static const struct check checks[] = {
		{ "perf events", check_perf },
		{ "PMU", check_pmu, true },
		{ "stack dumps", check_dumps, true },
		{ "mlock", check_mlock, true },
		{ "kernel frames", check_kernel, true },
		{ "kernel symbols", check_kernel_symbols },
		{ "whole system", check_whole_system, true },
		{ "off-CPU time", check_off_cpu, true },
		{ "tracefs", check_tracefs },
		{ "user probes", check_user_probes, true },
		{ "kernel probes", check_kernel_probes, true },
		{ "preload", check_preload },
	};
	struct error finding;
	const bool has_perf = check_perf(&finding);

	for (const struct check *check = checks; check < checks + ARRAY_COUNT(checks); check++)
		if (check->needs_perf && !has_perf)
			print_finding(check->name, false, &(struct error){ "needs perf events" });
		else
			print_finding(check->name, check->run(&finding), &finding);
}
