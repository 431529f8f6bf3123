#include "record/perf/vendor_events.h"

#include <config.h>

#ifdef HAVE_PFM

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

struct pfm {
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_get_os_event_encoding) *encode;
	__typeof__(pfm_get_pmu_info) *describe_pmu;
	__typeof__(pfm_get_event_info) *describe_event;
	__typeof__(pfm_get_event_attr_info) *describe_attribute;
	__typeof__(pfm_get_event_next) *next_event;
};

/* The library stays loaded, and initialises itself only once. */
static bool load(struct pfm *pfm)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY);

	return library && (pfm->initialize = dlsym(library, "pfm_initialize")) &&
	       (pfm->encode = dlsym(library, "pfm_get_os_event_encoding")) &&
	       (pfm->describe_pmu = dlsym(library, "pfm_get_pmu_info")) &&
	       (pfm->describe_event = dlsym(library, "pfm_get_event_info")) &&
	       (pfm->describe_attribute = dlsym(library, "pfm_get_event_attr_info")) &&
	       (pfm->next_event = dlsym(library, "pfm_get_event_next")) &&
	       pfm->initialize() == PFM_SUCCESS;
}

bool vendor_events_are_available(void)
{
	struct pfm pfm;

	return load(&pfm);
}

/* libpfm also has its own spellings of the kernel's generic events and tracepoints. */
static bool is_of_vendor(const struct pfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof *pmu };
	return pfm->describe_pmu(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

bool vendor_event_find(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr found = { .size = sizeof found };
	pfm_perf_encode_arg_t encoding = { .attr = &found, .size = sizeof encoding };
	pfm_event_info_t event = { .size = sizeof event };
	pfm_pmu_info_t pmu;
	struct pfm pfm;

	if (!load(&pfm) ||
	    pfm.encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) != PFM_SUCCESS ||
	    pfm.describe_event(encoding.idx, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS ||
	    !is_of_vendor(&pfm, event.pmu, &pmu))
		return false;
	attr->type = found.type;
	attr->config = found.config;
	attr->config1 = found.config1;
	attr->config2 = found.config2;
	attr->exclude_user = found.exclude_user;
	attr->exclude_kernel = found.exclude_kernel;
	return true;
}

static void list_event(const struct pfm *pfm, int index, name_list *names)
{
	pfm_event_info_t event = { .size = sizeof event };
	const size_t count_before = names->count;

	if (pfm->describe_event(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };

		if (pfm->describe_attribute(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			vector_push(names, xasprintf("%s.%s", event.name, mask.name));
	}
	if (names->count == count_before)
		vector_push(names, xstrdup(event.name));
}

void vendor_events_list(name_list *names)
{
	pfm_pmu_info_t pmu;
	struct pfm pfm;

	if (!load(&pfm))
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
		if (is_of_vendor(&pfm, id, &pmu) && pmu.type == PFM_PMU_TYPE_CORE)
			for (int index = pmu.first_event; index >= 0; index = pfm.next_event(index))
				list_event(&pfm, index, names);
}

#else

bool vendor_events_are_available(void)
{
	return false;
}

bool vendor_event_find(const char *name, struct perf_event_attr *attr)
{
	(void)name;
	(void)attr;
	return false;
}

void vendor_events_list(name_list *names)
{
	(void)names;
}

#endif
