#include "record/perf/event_names.h"

#include "base/suggest.h"
#include "base/text.h"
#include "record/perf/pmu.h"
#include "record/perf/pmu_events.h"
#include "record/perf/tracefs.h"
#include "record/perf/vendor_events.h"

#include <inttypes.h>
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
	if (!vendor_events_are_available())
		return error_remedy(error,
				    "see cgrec --list-events; a vendor's names need libpfm4");
	return error_remedy(error, "see cgrec --list-events");
}

static bool is_modifiers(const char *text)
{
	return *text && !text[strspn(text, "ukhpPGHD")];
}

void event_restrict(struct perf_request *request, bool user, bool kernel)
{
	if (!user && !kernel)
		return;
	request->attr.exclude_user = !user;
	request->attr.exclude_kernel = !kernel;
	request->attr.exclude_hv = 1;
	request->needs_kernel |= kernel;
}

static void apply_modifiers(const char *modifiers, struct perf_request *request)
{
	struct perf_event_attr *attr = &request->attr;
	const bool guest = strchr(modifiers, 'G'), host = strchr(modifiers, 'H');
	const bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
	unsigned precision = 0;

	for (const char *at = modifiers; *at; at++)
		precision += *at == 'p';
	attr->precise_ip = MIN(precision, 3) & 3;
	attr->pinned = !!strchr(modifiers, 'D');
	attr->exclude_host = guest && !host;
	attr->exclude_guest = host && !guest;
	event_restrict(request, user, kernel);
	if (strchr(modifiers, 'h')) {
		attr->exclude_user = !user;
		attr->exclude_kernel = !kernel;
		attr->exclude_hv = 0;
	}
	if (strchr(modifiers, 'P'))
		attr->precise_ip = pmu_highest_precision(attr) & 3;
}

static bool explain_modifiers(const char *modifiers, const char *name, struct error *error)
{
	error_set(error, "unknown modifier '%s' in '%s'", modifiers, name);
	if (strchr(modifiers, 'S'))
		return error_remedy(error,
				    "leave out S, and compare the events with cgreport --group");
	return error_remedy(error, "the modifiers are u, k, h, p, P, G, H and D");
}

/* "PMU/TERMS/" or "EVENT/TERMS/", which it cuts up. The modifiers follow. */
static bool parse_with_terms(char *text, const char **modifiers, struct catalog *catalog,
			     struct perf_request *request, struct error *error)
{
	const char *first = strsep(&text, "/"), *terms = strsep(&text, "/");

	if (!text) {
		error_set(error, "the terms have no end");
		return error_remedy(error, "write PMU/TERM=VALUE,.../");
	}
	*modifiers = text + (*text == ':');
	return pmu_terms_apply(PMU_DEVICES, find_fixed(first, &request->attr) ? NULL : first, terms,
			       catalog, request, error);
}

static bool parse_name_of_pmu(const char *name, struct catalog *catalog,
			      struct perf_request *request, struct error *error)
{
	CLEANUP(name_list_fini) name_list found = { 0 };
	const char *modifiers;

	if (!strpbrk(name, "*?[\\"))
		pmu_events_list(PMU_DEVICES, name, &found);
	if (found.count == 1)
		return parse_with_terms(found.items[0], &modifiers, catalog, request, error);
	if (!found.count)
		return vendor_event_find(name, &request->attr) || explain_unknown(name, error);
	error_set(error, "several PMUs have an event '%s'", name);
	return error_remedy(error, "name one, as in %s or %s", found.items[0], found.items[1]);
}

/* Any other name, which it cuts up. */
static bool parse_plain(char *text, const char **modifiers, struct catalog *catalog,
			struct perf_request *request, struct error *error)
{
	char *colon = strrchr(text, ':');

	if (colon && is_modifiers(colon + 1)) {
		*colon = '\0';
		*modifiers = colon + 1;
	}
	if (find_fixed(text, &request->attr))
		return true;
	if (!(colon = strchr(text, ':')))
		return parse_name_of_pmu(text, catalog, request, error);

	AUTO_FREE char *first = xstrndup(text, (size_t)(colon - text));

	if (find_fixed(first, &request->attr))
		return explain_modifiers(colon + 1, text, error);
	return tracefs_describe(text, catalog, request, error) ||
	       vendor_event_find(text, &request->attr);
}

bool event_name_parse(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error)
{
	AUTO_FREE char *text = xstrdup(name);
	const char *modifiers = "";
	const struct perf_event_attr *attr = &request->attr;

	*request = (struct perf_request){ .counter.name = catalog_intern_text(catalog, name) };
	if (name[strcspn(name, ":/")] != '/') {
		if (!parse_plain(text, &modifiers, catalog, request, error))
			return false;
	} else if (!parse_with_terms(text, &modifiers, catalog, request, error)) {
		return error_context(error, "%s", name);
	}
	if (*modifiers && !is_modifiers(modifiers))
		return explain_modifiers(modifiers, name, error);
	if (attr->type == PERF_TYPE_SOFTWARE) {
		if (attr->config <= PERF_COUNT_SW_TASK_CLOCK)
			request->counter.flags = COUNTER_IN_NANOSECONDS;
		/* These happen only in the kernel. */
		request->needs_kernel = attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					attr->config == PERF_COUNT_SW_CPU_MIGRATIONS;
	}
	apply_modifiers(modifiers, request);
	return true;
}

char *event_name_with_modifiers(const char *name, const char *modifiers)
{
	const char *colon = strrchr(name, ':');
	const bool follows = strchr(name, '/') || (colon && is_modifiers(colon + 1));

	return xasprintf("%s%s%s", name, follows ? "" : ":", modifiers);
}

void event_print_encoding(const char *name, const struct perf_event_attr *attr)
{
	print_notice("%s: type %u, config 0x%" PRIx64 ", config1 0x%" PRIx64 ", config2 0x%" PRIx64
		     ", precise_ip %u%s%s%s%s%s%s",
		     name, attr->type, (uint64_t)attr->config, (uint64_t)attr->config1,
		     (uint64_t)attr->config2, (unsigned)attr->precise_ip,
		     attr->pinned ? ", pinned" : "", attr->exclude_user ? ", exclude_user" : "",
		     attr->exclude_kernel ? ", exclude_kernel" : "",
		     attr->exclude_hv ? ", exclude_hv" : "",
		     attr->exclude_host ? ", exclude_host" : "",
		     attr->exclude_guest ? ", exclude_guest" : "");
}
