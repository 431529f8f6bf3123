#include "report/profile/facts.h"

#include "base/text.h"
#include "libsample/facts.h"

enum {
	NOTE_LIMIT = 32
};

void facts_init(struct profile_facts *facts)
{
	*facts = (struct profile_facts){
		.arch = "",
		.host = "",
		.kernel = "",
		.cpu_model = "",
		.command = "",
		.recorder = "",
		.sampler = "",
	};
}

void facts_fini(struct profile_facts *facts)
{
	vector_fini(&facts->notes);
	map_fini(&facts->hosts);
}

static void add_note(struct profile_facts *facts, const char *note)
{
	vector_for_each(known, &facts->notes)
		if (*known == note)
			return;
	if (facts->notes.count < NOTE_LIMIT)
		vector_push(&facts->notes, note);
}

static void note_text(struct profile *profile, const struct fact *fact)
{
	struct profile_facts *facts = &profile->facts;
	const char *text = profile_intern_printable(profile, fact->text);
	const struct {
		const char *key;
		const char **text;
	} fields[] = {
		{ FACT_ARCH, &facts->arch },	   { FACT_HOST, &facts->host },
		{ FACT_KERNEL, &facts->kernel },   { FACT_CPU_MODEL, &facts->cpu_model },
		{ FACT_COMMAND, &facts->command }, { FACT_RECORDER, &facts->recorder },
		{ FACT_SAMPLER, &facts->sampler },
	};

	for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
		if (text_equal(fact->key, fields[i].key) &&
		    (!facts->file_count || !**fields[i].text))
			*fields[i].text = text;
	if (text_equal(fact->key, FACT_NOTE))
		add_note(facts, text);
	if (text_equal(fact->key, FACT_HOST))
		map_set(&facts->hosts, (uintptr_t)text, true);
}

static void note_number(struct file_facts *file, struct profile_facts *facts,
			const struct fact *fact)
{
	if (text_equal(fact->key, FACT_DURATION))
		file->duration = fact->number;
	else if (text_equal(fact->key, FACT_USER_TIME))
		file->user_time = fact->number;
	else if (text_equal(fact->key, FACT_KERNEL_TIME))
		file->kernel_time = fact->number;
	else if (text_equal(fact->key, FACT_PARTS))
		file->part_count = (uint32_t)MIN(fact->number, UINT32_MAX);
	else if (text_equal(fact->key, FACT_CPU_COUNT) && !facts->file_count)
		facts->cpu_count = fact->number;
	else if (text_equal(fact->key, FACT_CPU_KHZ) && !facts->file_count)
		facts->cpu_khz = fact->number;
	else if (text_equal(fact->key, FACT_WHOLE_SYSTEM))
		facts->whole_system |= fact->number != 0;
	else if (text_equal(fact->key, FACT_OTHER_CHILDREN))
		facts->other_children = fact->number;
	else if (text_equal(fact->key, FACT_INCOMPLETE))
		facts->partly_read |= fact->number != 0;
	else if (text_equal(fact->key, FACT_WALL_CLOCK) &&
		 (!facts->wall_clock || fact->number < facts->wall_clock))
		facts->wall_clock = fact->number;
}

void facts_note(struct file_facts *file, struct profile *profile, const struct event *event)
{
	struct profile_facts *facts = &profile->facts;

	if (event_is_not_sampled(event))
		return;
	if (LIKELY(event->kind == EVENT_SAMPLE)) {
		if (!facts->samples_read || event->time < facts->first_time)
			facts->first_time = event->time;
		facts->last_time = MAX(facts->last_time, event->time);
		facts->samples_read += event->sample.count;
		facts->waits_read += event->sample.wait.count;
	} else if (event->kind == EVENT_LOSS) {
		facts->lost[event->loss.cause] += event->loss.count;
		facts->lost_uncounted |= event->loss.count ? 0 : 1u << event->loss.cause;
	} else if (event->kind == EVENT_WARNING) {
		facts->partly_read = true;
	} else if (event->kind == EVENT_FACT && event->fact.text && *event->fact.text) {
		note_text(profile, &event->fact);
	} else if (event->kind == EVENT_FACT) {
		note_number(file, facts, &event->fact);
	}
}

void facts_end_file(const struct file_facts *file, struct profile *profile)
{
	profile->facts.duration += file->duration;
	profile->facts.user_time += file->user_time;
	profile->facts.kernel_time += file->kernel_time;
	profile->facts.part_count += MAX(file->part_count, 1);
	profile->facts.file_count++;
}

const struct loss_text loss_texts[LOSS_CAUSE_COUNT] = {
	[LOSS_RING_FULL] = { "ring", "samples were lost to a full ring" },
	[LOSS_THROTTLED] = { "throttled",
			     "samples, roughly, were not taken while the event was throttled" },
	[LOSS_RECORDER_BEHIND] = { "output",
				   "samples were dropped because the output was too slow" },
	[LOSS_HARDWARE] = { "hardware", "samples were lost by the hardware" },
	[LOSS_TRACE_OVERRUN] = { "trace", "events were lost to a full buffer" },
};

#define EITHER_RATE(before, after)                                                                 \
	(by_period ? before "a larger -c" after : before "a lower -F" after)

const char *facts_loss_remedy(const struct profile *profile, enum loss_cause cause)
{
	const bool by_period = catalog_has_fixed_period(profile->catalog);

	switch (cause) {
	case LOSS_RING_FULL:
		return EITHER_RATE("record with a larger -m or ", "");
	case LOSS_THROTTLED:
		return EITHER_RATE("record with ",
				   ", or raise the sysctl kernel.perf_event_max_sample_rate");
	case LOSS_RECORDER_BEHIND:
		return EITHER_RATE("record to a faster disk, or with ", "");
	case LOSS_HARDWARE:
		return EITHER_RATE("record with ", "");
	default:
		return "trace less, or with a larger buffer";
	}
}

uint64_t facts_lost(const struct profile_facts *facts)
{
	uint64_t lost = 0;

	for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		lost += cause == LOSS_THROTTLED ? 0 : facts->lost[cause];
	return lost;
}

bool facts_have_loss(const struct profile_facts *facts)
{
	return facts_lost(facts) || facts->lost[LOSS_THROTTLED] || facts->lost_uncounted;
}

bool facts_are_complete(const struct profile_facts *facts)
{
	return !facts_have_loss(facts) && !facts->partly_read;
}
