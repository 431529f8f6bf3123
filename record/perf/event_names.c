#include "record/perf/event_names.h"

#include "base/suggest.h"
#include "base/text.h"
#include "record/perf/tracefs.h"

#include <stdio.h>

#define HARDWARE(what) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##what
#define SOFTWARE(what) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##what

static const struct named_event plain_events[] = {
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
};

/* In the order of enum perf_hw_cache_id, and of its operations with each result. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const cache_actions[] = { "loads",	     "load-misses", "stores",
					     "store-misses", "prefetches",  "prefetch-misses" };

bool event_name_at(size_t index, struct named_event *event)
{
	if (index < ARRAY_COUNT(plain_events)) {
		*event = plain_events[index];
		return true;
	}
	index -= ARRAY_COUNT(plain_events);

	const size_t cache = index / ARRAY_COUNT(cache_actions);
	const size_t action = index % ARRAY_COUNT(cache_actions);

	if (cache >= ARRAY_COUNT(caches))
		return false;
	*event = (struct named_event){ .type = PERF_TYPE_HW_CACHE,
				       .config = cache | action / 2 << 8 | action % 2 << 16 };
	snprintf(event->name, sizeof event->name, "%s-%s", caches[cache], cache_actions[action]);
	return true;
}

static bool find_fixed(const char *name, struct perf_event_attr *attr)
{
	const size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	struct named_event event;

	for (size_t i = 0; event_name_at(i, &event); i++)
		if (text_equal(name, event.name) ||
		    (event.alias && text_equal(name, event.alias))) {
			attr->type = event.type;
			attr->config = event.config;
			return true;
		}
	if (!digits || digits > 16 || name[1 + digits])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, NULL, 16);
	return true;
}

static bool explain_unknown(const char *name, struct error *error)
{
	struct suggestion nearest = suggestion_for(name);
	struct named_event event, best = { 0 };

	for (size_t i = 0; event_name_at(i, &event); i++) {
		nearest.best = NULL;
		suggestion_offer(&nearest, event.name);
		if (nearest.best)
			best = event;
	}
	error_set(error, "unknown event '%s'", name);
	if (best.name[0])
		return error_remedy(error, "did you mean '%s'? See cgrec --list-events", best.name);
	return error_remedy(error, "see cgrec --list-events");
}

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukp")];
}

static void apply_modifiers(const char *modifiers, struct perf_request *request)
{
	const bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
	unsigned precision = 0;

	for (const char *at = modifiers; *at; at++)
		precision += *at == 'p';
	request->attr.precise_ip = MIN(precision, 3) & 3;
	request->attr.exclude_user = kernel && !user;
	request->attr.exclude_kernel = user && !kernel;
	request->attr.exclude_hv = user || kernel;
	request->needs_kernel |= kernel;
}

bool event_name_parse(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error)
{
	AUTO_FREE char *bare = xstrdup(name);
	char *colon = strrchr(bare, ':');
	const char *modifiers = "";
	const struct perf_event_attr *attr = &request->attr;

	*request = (struct perf_request){ .counter.name = catalog_intern_text(catalog, name) };
	if (colon && is_modifiers(colon + 1)) {
		*colon = '\0';
		modifiers = colon + 1;
	}
	if (find_fixed(bare, &request->attr)) {
		const bool software = attr->type == PERF_TYPE_SOFTWARE;

		if (software && attr->config <= PERF_COUNT_SW_TASK_CLOCK)
			request->counter.flags = COUNTER_IN_NANOSECONDS;
		/* These happen only in the kernel. */
		request->needs_kernel =
			software && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
				     attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
	} else if (!(colon = strchr(bare, ':'))) {
		return explain_unknown(bare, error);
	} else {
		AUTO_FREE char *first = xstrndup(bare, (size_t)(colon - bare));

		if (find_fixed(first, &request->attr)) {
			error_set(error, "unknown modifier '%s' in '%s'", colon + 1, name);
			return error_remedy(error, "the modifiers are u, k and p");
		}
		if (!tracefs_describe(bare, catalog, request, error))
			return false;
	}
	apply_modifiers(modifiers, request);
	return true;
}
