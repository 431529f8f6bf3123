#include "report/profile/header.h"

#include "base/number.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "report/profile/facts.h"
#include "report/profile/heap.h"
#include "report/profile/no_samples.h"
#include "report/profile/not_sampled.h"
#include "report/profile/quality.h"

#include <inttypes.h>

enum {
	BRIEF_MISSING_COUNT = 6,
	COMMAND_WIDTH = 200,
	BUILD_ID_WIDTH = 12,
};

/* Less than this is not worth a reader's attention. */
#define NOTABLE_PERCENT 0.1

void header_fini(struct header *header)
{
	vector_for_each(line, &header->lines)
		free(line->text);
	vector_fini(&header->lines);
}

PRINTF_LIKE(3, 4)
static void add_line(struct header *header, enum header_topic topic, const char *format, ...)
{
	struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	vector_push(&header->lines, (struct header_line){ topic, buffer_text(&text) });
}

PRINTF_LIKE(2, 3)
static void append_item(struct buffer *list, const char *format, ...)
{
	va_list arguments;

	buffer_append_text(list, list->size ? ", " : "");
	va_start(arguments, format);
	buffer_vprintf(list, format, arguments);
	va_end(arguments);
}

static void add_command(struct header *header, const struct profile_facts *facts)
{
	const char *command =
		facts->whole_system && !*facts->command ? "the whole system" : facts->command;
	int length = (int)strnlen(command, COMMAND_WIDTH);

	while ((command[length] & 0xc0) == 0x80)
		length--;
	if (length)
		add_line(header, HEADER_RECORDING, "Profile of: %.*s%s%s%s", length, command,
			 command[length] ? "..." : "", facts->duration ? ", for " : "",
			 facts->duration ? number_format_duration(facts->duration).text : "");
}

static void add_machine(struct header *header, const struct profile_facts *facts)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (*facts->cpu_model)
		append_item(&text, "%s", facts->cpu_model);
	if (facts->cpu_khz >= 1000)
		append_item(&text, "%" PRIu64 " MHz", facts->cpu_khz / 1000);
	if (facts->cpu_count)
		append_item(&text, "%" PRIu64 " CPU%s", facts->cpu_count,
			    facts->cpu_count == 1 ? "" : "s");
	if (*facts->arch)
		append_item(&text, "%s", facts->arch);
	if (*facts->kernel)
		append_item(&text, "Linux %s", facts->kernel);
	if (*facts->host)
		append_item(&text, "host %s", facts->host);
	if (text.size)
		add_line(header, HEADER_RECORDING, "CPU: %s", buffer_text(&text));
}

static bool counts_exactly(const struct profile *profile)
{
	vector_for_each(event, &profile->events)
		if (profile_counts_calls(event) || profile_traits(event)->is_exact)
			return true;
	return false;
}

static void add_loss_causes(struct header *header, const struct profile *profile,
			    const struct profile_facts *facts, const char *where)
{
	for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
		const uint64_t count = facts->lost[cause];
		const bool has_more = facts->lost_uncounted & 1u << cause;

		if (count || has_more)
			add_line(header, HEADER_PROBLEM, "%s%s %s%s; %s",
				 count && has_more ? "Over " : "",
				 count ? number_format_count(count).text : "Some",
				 loss_texts[cause].cause, where, facts_loss_remedy(profile, cause));
	}
}

static void add_losses(struct header *header, const struct profile *profile)
{
	const struct profile_facts *facts = &profile->facts;

	add_line(header, HEADER_RECORDING, "Total Lost Samples: %" PRIu64, facts_lost(facts));
	add_loss_causes(header, profile, facts, "");
	add_loss_causes(header, profile, &profile->base_facts, ", in the base");
	if (counts_exactly(profile) && !facts_are_complete(facts))
		add_line(header, HEADER_PROBLEM, "Since %s, the counts are lower bounds",
			 facts->partly_read ? "the input is incomplete" : "events were lost");
}

void header_add_recording(struct header *header, const struct profile *profile)
{
	const struct profile_facts *facts = &profile->facts;

	if (facts->hosts.count > 1)
		add_line(header, HEADER_RECORDING, "Merged from %" PRIu32 " files of %zu hosts",
			 facts->file_count, facts->hosts.count);
	else if (facts->file_count > 1)
		add_line(header, HEADER_RECORDING, "Merged from %" PRIu32 " files",
			 facts->file_count);
	else
		add_command(header, facts);
	if (facts->hosts.count <= 1)
		add_machine(header, facts);
	add_losses(header, profile);
	vector_for_each(note, &facts->notes)
		add_line(header, HEADER_NOTE, "Note: %s", *note);
}

static void add_totals(struct header *header, const struct profile_event *event)
{
	const struct event_traits *traits = profile_traits(event);
	const struct weight *total = &event->total;

	if (event->unit == UNIT_CALLS) {
		add_line(header, HEADER_EVENT, "Calls: %" PRIu64 ", counted", total->calls);
	} else if (profile_times_calls(event)) {
		add_line(header, HEADER_EVENT, "Calls: %" PRIu64 ", traced, which took %s",
			 total->calls, number_format_duration(total->value).text);
	} else {
		add_line(header, HEADER_EVENT, "%s: %" PRIu64 "  of %s '%s'", traits->count_name,
			 total->samples, traits->noun, event->name);
		if (traits->is_exact || traits->is_heap)
			return;
		if (profile_measures_time(event))
			add_line(header, HEADER_EVENT, "Event count (approx.): %" PRIu64 " (%s)",
				 total->value, number_format_duration(total->value).text);
		else
			add_line(header, HEADER_EVENT, "Event count (approx.): %" PRIu64,
				 total->value);
	}
}

static void add_heap(struct header *header, const struct profile *profile,
		     const struct profile_event *event)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	heap_describe_total(profile, event, &text);
	add_line(header, HEADER_EVENT, "%s", buffer_text(&text));
	buffer_clear(&text);
	heap_describe_resident(profile, event, &text);
	if (text.size)
		add_line(header, HEADER_EVENT, "%s", buffer_text(&text));
	if (profile->facts.heap.lacks_start && heap_is_held(event))
		add_line(header, HEADER_PROBLEM,
			 "Blocks from before the first file are left out; give the earlier files "
			 "too");
}

static void add_context(struct header *header, const struct profile_event *event)
{
	const uint64_t waiting = profile_value_with(event, ENTRY_WAITING);

	if (waiting && waiting < event->total.value)
		add_line(header, HEADER_EVENT, "Running: %s; waiting: %s",
			 number_format_duration(event->total.value - waiting).text,
			 number_format_duration(waiting).text);
	if (event->total.value < event->full_value)
		add_line(header, HEADER_EVENT,
			 "The filters pass %.2f%%; --percentage relative makes that 100%%",
			 profile_percent(event, event->total.value));
	if (event->idle.value && profile_traits(event)->is_waiting)
		add_line(header, HEADER_EVENT,
			 "Idle: threads that stayed in one wait throughout have %s more, left out "
			 "below; --idle adds it",
			 number_format_duration(event->idle.value).text);
	else if (event->idle.samples)
		add_line(header, HEADER_EVENT,
			 "Idle: %.2f%% of the time (%" PRIu64
			 " more samples), left out below; --idle adds it",
			 percent_of(event->idle.value, event->idle.value + event->full_value),
			 event->idle.samples);
}

static void add_not_sampled(struct header *header, const struct profile *profile,
			    const struct profile_event *event)
{
	const struct profile_facts *facts = &profile->facts;
	const double unseen = percent_of(facts->kernel_time, facts->kernel_time + facts->user_time);
	const uint64_t value = profile_value_with(event, ENTRY_NOT_SAMPLED);

	if (value) {
		AUTO_FREE char *text = not_sampled_describe(profile, event, value);

		add_line(header,
			 profile_percent(event, value) >= NOT_SAMPLED_NOTABLE_PERCENT
				 ? HEADER_PROBLEM
				 : HEADER_NOTE,
			 "%s", text);
	} else if (!event->has_not_sampled && profile_traits(event)->is_periodic &&
		   event->counter.flags & COUNTER_NO_KERNEL &&
		   !text_equal(facts->sampler, SAMPLER_NAME_PRELOAD) &&
		   (facts->kernel_time || facts->user_time)) {
		add_line(header, unseen >= NOTABLE_PERCENT ? HEADER_PROBLEM : HEADER_NOTE,
			 "Unseen in the kernel: %s, %.1f%% of the CPU time; to sample it, record "
			 "as root or after 'sysctl kernel.perf_event_paranoid=1'",
			 number_format_duration(facts->kernel_time).text, unseen);
	}
	if ((event->hides_not_sampled && event->has_not_sampled) ||
	    (event->base && event->base->hides_not_sampled && event->base->has_not_sampled))
		add_line(header, HEADER_NOTE,
			 "Only one side measured the time that was not sampled, so it is left out");
}

static void add_stacks(struct header *header, const struct stack_counts *stacks)
{
	const uint64_t judged = stack_counts_judged(stacks);
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (!judged)
		return;
	buffer_printf(&text, "Stacks: %.2f%% whole", stack_counts_whole_percent(stacks));
	if (stacks->stitched.value)
		buffer_printf(&text, ", %.2f%% stitched",
			      percent_of(stacks->stitched.value, judged));
	if (stacks->cut.value)
		buffer_printf(&text, ", %.2f%% cut", percent_of(stacks->cut.value, judged));
	add_line(header, HEADER_QUALITY, "%s", buffer_text(&text));
}

static void add_event_lines(struct header *header, const struct profile *profile,
			    const struct profile_event *event, struct quality *quality)
{
	quality_assess(quality, profile, event);
	add_totals(header, event);
	if (profile_traits(event)->is_heap)
		add_heap(header, profile, event);
	add_context(header, event);
	add_not_sampled(header, profile, event);
	add_stacks(header, &quality->stacks);
	if (event == profile->events.items && !profile_has_samples(event)) {
		AUTO_FREE char *reason = no_samples_explain(profile);

		add_line(header, HEADER_PROBLEM, "No samples: %s", reason);
	}
}

static size_t brief_missing_count(const struct quality *quality)
{
	size_t count = 0;

	while (count < MIN(quality->missing.count, BRIEF_MISSING_COUNT) &&
	       (count < BRIEF_MISSING_COUNT / 2 ||
		quality_missing_percent(quality, &quality->missing.items[count]) >=
			NOTABLE_PERCENT))
		count++;
	return count;
}

void header_add_event(struct header *header, const struct profile *profile,
		      const struct profile_event *event)
{
	CLEANUP(quality_fini) struct quality quality = { 0 };

	add_event_lines(header, profile, event, &quality);
	for (size_t i = 0; i < brief_missing_count(&quality); i++) {
		const struct missing_data *item = &quality.missing.items[i];

		add_line(header, HEADER_PROBLEM, "%.2f%% of samples lack %s in %s: %s; %s",
			 quality_missing_percent(&quality, item), item->what, item->library,
			 item->cause, item->remedy);
	}
}

static void print_lines(FILE *out, const struct header *header)
{
	vector_for_each(line, &header->lines)
		fprintf(out, "# %s\n", line->text);
}

void header_print_recording(FILE *out, const struct profile *profile)
{
	CLEANUP(header_fini) struct header header = { 0 };

	header_add_recording(&header, profile);
	print_lines(out, &header);
}

static void print_missing(FILE *out, const struct quality *quality, size_t count)
{
	int width = (int)strlen("Library");

	for (size_t i = 0; i < count; i++)
		width = MAX(width, (int)strlen(quality->missing.items[i].library));
	fprintf(out, "#\n# Missing  Samples    Share  %-*s  %-*s  Cause; remedy\n", width,
		"Library", BUILD_ID_WIDTH, "Build-ID");
	for (size_t i = 0; i < count; i++) {
		const struct missing_data *item = &quality->missing.items[i];
		const int digits =
			(int)MIN(strspn(item->build_id, "0123456789abcdef"), BUILD_ID_WIDTH);

		fprintf(out, "# %-7s  %7" PRIu64 "  %6.2f%%  %-*s  %-*.*s  %s; %s\n", item->what,
			item->weight.samples, quality_missing_percent(quality, item), width,
			item->library, BUILD_ID_WIDTH, MAX(digits, 1),
			digits ? item->build_id : "-", item->cause, item->remedy);
	}
	if (count < quality->missing.count)
		fprintf(out, "# and %zu more, which --summary lists\n",
			quality->missing.count - count);
}

void header_print_event(FILE *out, const struct profile *profile, const struct profile_event *event,
			bool lists_all)
{
	CLEANUP(header_fini) struct header header = { 0 };
	CLEANUP(quality_fini) struct quality quality = { 0 };

	add_event_lines(&header, profile, event, &quality);
	fputs("#\n", out);
	print_lines(out, &header);
	if (quality.missing.count)
		print_missing(out, &quality,
			      lists_all ? quality.missing.count : brief_missing_count(&quality));
}

void header_warn_of_loss(const struct profile *profile)
{
	CLEANUP(header_fini) struct header header = { 0 };

	add_losses(&header, profile);
	vector_for_each(line, &header.lines)
		if (line->topic == HEADER_PROBLEM)
			print_notice("%s", line->text);
}

void header_warn(const struct profile *profile)
{
	header_warn_of_loss(profile);
	if (!profile_has_samples(profile->events.items)) {
		AUTO_FREE char *reason = no_samples_explain(profile);

		print_notice("no samples: %s", reason);
	}
}
