#include "record/perf/event_listing.h"

#include "base/text.h"
#include "record/perf/event_names.h"
#include "record/perf/kernel.h"
#include "record/perf/pmu.h"
#include "record/perf/pmu_events.h"
#include "record/perf/tracefs.h"
#include "record/perf/vendor_events.h"

#include <fnmatch.h>
#include <stdio.h>

enum kind {
	KIND_SOFTWARE,
	KIND_HARDWARE,
	KIND_CACHE,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT,
	KIND_COUNT,
};

static const struct {
	const char *label;
	const char *words[2];
} kinds[KIND_COUNT] = {
	[KIND_SOFTWARE] = { "software", { "sw", "software" } },
	[KIND_HARDWARE] = { "hardware", { "hw", "hardware" } },
	[KIND_CACHE] = { "hardware", { "cache", "hwcache" } },
	[KIND_PMU] = { "kernel PMU", { "pmu", "pmu" } },
	[KIND_VENDOR] = { "hardware, from libpfm4", { "pmu", "pfm" } },
	[KIND_TRACEPOINT] = { "tracepoint", { "tracepoint", "tracepoint" } },
};

static bool names_kind(const char *word, enum kind kind)
{
	return text_equal(word, kinds[kind].words[0]) || text_equal(word, kinds[kind].words[1]);
}

static bool selects(const char *word, enum kind kind, const char *name)
{
	for (enum kind named = 0; named < KIND_COUNT; named++)
		if (names_kind(word, named))
			return names_kind(word, kind);
	return fnmatch(word, name, FNM_CASEFOLD) == 0 || strcasestr(name, word);
}

static void print_event(const char *const *wanted, enum kind kind, const char *name,
			const char *detail)
{
	bool is_selected = !wanted;

	for (; wanted && *wanted; wanted++)
		is_selected = is_selected || selects(*wanted, kind, name);
	if (is_selected)
		printf("%-40s %s%s\n", name, kinds[kind].label, detail);
}

static void print_fixed(const char *const *wanted, bool hardware, bool kernel)
{
	struct named_event event;

	for (size_t i = 0; event_name_at(i, &event); i++) {
		const struct perf_event_attr attr = { .type = event.type,
						      .config = event.config,
						      .disabled = 1,
						      .exclude_kernel = !kernel };
		const enum kind kind = event.type == PERF_TYPE_SOFTWARE	  ? KIND_SOFTWARE
				       : event.type == PERF_TYPE_HARDWARE ? KIND_HARDWARE
									  : KIND_CACHE;
		AUTO_FREE char *alias = event.alias ? xasprintf(", also %s", event.alias) : NULL;

		if ((kind == KIND_SOFTWARE || hardware) && perf_try(&attr, 0, -1) == 0)
			print_event(wanted, kind, event.name, alias ?: "");
	}
	if (hardware)
		print_event(wanted, KIND_HARDWARE, "rNNN", ", by its hexadecimal number");
}

static void print_and_clear(const char *const *wanted, enum kind kind, name_list *names)
{
	vector_for_each(name, names)
		print_event(wanted, kind, *name, "");
	name_list_fini(names);
	*names = (name_list){ 0 };
}

bool event_listing_print(const char *const *wanted, struct error *error)
{
	struct perf_abilities abilities;
	struct error no_tracefs;
	name_list names = { 0 };

	if (!perf_abilities_find(&abilities, error))
		return false;

	const enum pmu_state pmu = pmu_examine();
	const bool hardware = pmu == PMU_WORKS || pmu == PMU_MIXED;

	print_fixed(wanted, hardware, abilities.kernel);
	pmu_events_list(PMU_DEVICES, "*", &names);
	print_and_clear(wanted, KIND_PMU, &names);
	if (hardware)
		vendor_events_list(&names);
	print_and_clear(wanted, KIND_VENDOR, &names);
	tracefs_list("*:*", &names);
	print_and_clear(wanted, KIND_TRACEPOINT, &names);
	fflush(stdout);
	if (!hardware)
		print_notice("no hardware events, since this machine %s", pmu_state_text(pmu));
	if (!tracefs_find_events(&no_tracefs))
		error_print(&no_tracefs);
	return true;
}
