#include "report/profile/profile.h"

#include "base/text.h"
#include "image/store/store.h"
#include "report/profile/facts.h"

#include <inttypes.h>
#include <stdio.h>

struct profile *profile_new(const struct search *search)
{
	struct profile *profile = xcalloc(1, sizeof *profile);

	profile->catalog = xmalloc(sizeof *profile->catalog);
	catalog_init(profile->catalog);
	profile->images = image_store_new(profile->catalog, search);
	profile->search = search;
	facts_init(&profile->facts);
	facts_init(&profile->base_facts);
	return profile;
}

static void free_events(event_list *events)
{
	vector_for_each(event, events) {
		vector_fini(&event->entries);
		vector_fini(&event->idle_entries);
		vector_fini(&event->runs);
	}
	vector_fini(events);
}

void profile_drop_events(struct profile *profile)
{
	free_events(&profile->events);
	profile->events = (event_list){ 0 };
	profile->threads.count = 0;
	map_fini(&profile->file_name_starts);
	profile->file_name_starts = (struct map){ 0 };
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	progress_clear(&profile->progress);
	free_events(&profile->events);
	free_events(&profile->base_events);
	vector_fini(&profile->moments);
	vector_fini(&profile->input_authors);
	vector_fini(&profile->functions);
	vector_fini(&profile->locations);
	vector_fini(&profile->paths);
	vector_fini(&profile->threads);
	map_fini(&profile->file_name_starts);
	facts_fini(&profile->facts);
	facts_fini(&profile->base_facts);
	image_store_free(profile->images);
	catalog_fini(profile->catalog);
	free(profile->catalog);
	free(profile);
}

const char *profile_intern_printable(struct profile *profile, const char *text)
{
	CLEANUP(buffer_fini) struct buffer printable = { 0 };

	text_append_printable(&printable, text);
	return catalog_text(profile->catalog,
			    catalog_intern_text(profile->catalog, buffer_text(&printable)));
}

struct thread profile_describe_task(struct profile *profile, const struct task *task,
				    string_id host)
{
	const struct catalog *catalog = profile->catalog;
	char stand_in[16] = "swapper";

	/* As perf calls threads whose names it never learnt. Some texts have no threads at all. */
	if (task->tid == UINT32_MAX)
		stand_in[0] = '\0';
	else if (task->tid)
		snprintf(stand_in, sizeof stand_in, ":%" PRId32, (int32_t)task->tid);
	return (struct thread){
		.comm = profile_intern_printable(
			profile, task->comm ? catalog_text(catalog, task->comm) : stand_in),
		.host = profile_intern_printable(profile, catalog_text(catalog, host)),
		.cgroup = profile_intern_printable(profile, catalog_text(catalog, task->cgroup)),
		.user = profile_intern_printable(profile, catalog_text(catalog, task->user)),
		.pid = task->pid,
		.tid = task->tid,
	};
}

void profile_unpack_path(const struct profile *profile, path_id path, location_list *locations)
{
	locations->count = 0;
	for (; path; path = profile_path(profile, path)->callers)
		vector_push(locations, profile_path(profile, path)->location);
}

path_id profile_physical_path(const struct profile *profile, path_id path)
{
	while (profile_path(profile, path)->callers &&
	       profile_function(profile, profile_path_function(profile, path))->flags &
		       FUNCTION_INLINED)
		path = profile_path(profile, path)->callers;
	return path;
}

path_id profile_self_path(const struct profile *profile, path_id path)
{
	while (profile_location(profile, profile_path(profile, path)->location)->passes_self)
		path = profile_path(profile, path)->callers;
	return path;
}

struct weight profile_self_weight(const struct profile *profile, const struct profile_event *event,
				  function_id function)
{
	struct weight self = { 0 };

	vector_for_each(entry, &event->entries)
		if (profile_path_function(profile, profile_self_path(profile, entry->path)) ==
		    function)
			weight_add(&self, &entry->weight);
	return self;
}

static uint64_t divide_rounding(uint64_t value, uint64_t unit)
{
	return value / unit + (value % unit >= unit - unit / 2);
}

uint64_t profile_next_amount(const struct profile_event *event, const struct weight *weight,
			     uint64_t *carry)
{
	const uint64_t period = event->nominal_period;

	if (!period)
		return profile_amount(event, weight);

	const uint64_t before = *carry, after = before + weight->value % period;

	*carry = after % period;
	return weight->value / period + divide_rounding(after, period) -
	       divide_rounding(before, period);
}

uint64_t profile_amount(const struct profile_event *event, const struct weight *weight)
{
	if (event->nominal_period)
		return divide_rounding(weight->value, event->nominal_period);
	if (event->unit == UNIT_SAMPLES)
		return weight->samples;
	if (event->unit == UNIT_MICROSECONDS)
		return divide_rounding(weight->value, NS_PER_US);
	return weight->value;
}

uint64_t profile_value_with(const struct profile_event *event, enum profile_entry_flag flag)
{
	uint64_t value = 0;

	vector_for_each(entry, &event->entries)
		value += entry->flags & flag ? entry->weight.value : 0;
	return value;
}

bool profile_has_samples(const struct profile_event *event)
{
	vector_for_each(entry, &event->entries)
		if (!(entry->flags & ENTRY_NOT_SAMPLED))
			return true;
	return false;
}
