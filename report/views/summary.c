#include "report/views/summary.h"

#include "report/format/csv.h"
#include "report/format/json.h"
#include "report/profile/facts.h"
#include "report/profile/header.h"
#include "report/profile/quality.h"
#include "report/trace/trace.h"
#include "report/views/event_totals.h"

/* Over all events. */
struct summary {
	struct weight total; /* with the idle task's */
	uint64_t idle_samples;
	struct quality quality;
};

static void summary_init(struct summary *summary, const struct profile *profile)
{
	*summary = (struct summary){ 0 };
	vector_for_each(event, &profile->events) {
		weight_add(&summary->total, &event->total);
		weight_add(&summary->total, &event->idle);
		summary->idle_samples += event->idle.samples;
	}
	quality_assess(&summary->quality, profile, NULL);
}

static void summary_fini(struct summary *summary)
{
	quality_fini(&summary->quality);
}

static void write_csv(FILE *out, const struct profile *profile)
{
	CLEANUP(summary_fini) struct summary summary;
	struct csv csv = { out };

	summary_init(&summary, profile);
	fputs("arch,event,samples,lost,whole,stitched,cut,calls\n", out);
	csv_text(&csv, profile->facts.arch);
	csv_text(&csv, profile->events.items[0].name);
	csv_unsigned(&csv, summary.total.samples);
	csv_unsigned(&csv, facts_lost(&profile->facts));
	csv_unsigned(&csv, summary.quality.stacks.whole.samples);
	csv_unsigned(&csv, summary.quality.stacks.stitched.samples);
	csv_unsigned(&csv, summary.quality.stacks.cut.samples);
	csv_unsigned(&csv, summary.total.calls);
	csv_end_row(&csv);
}

static void write_stacks(struct json *json, const struct stack_counts *stacks)
{
	json_begin_object(json, "stacks");
	json_unsigned(json, "whole", stacks->whole.samples);
	json_unsigned(json, "stitched", stacks->stitched.samples);
	json_unsigned(json, "cut", stacks->cut.samples);
	json_end_object(json);
}

static void write_missing(struct json *json, const struct quality *quality)
{
	json_begin_array(json, "missing");
	vector_for_each(item, &quality->missing) {
		json_begin_object(json, NULL);
		json_string(json, "what", item->what);
		json_unsigned(json, "samples", item->weight.samples);
		json_string(json, "dso", item->library);
		json_string(json, "path", item->path);
		json_string(json, "build_id", item->build_id);
		json_string(json, "cause", item->cause);
		json_string(json, "remedy", item->remedy);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_losses(struct json *json, const struct profile *profile)
{
	const struct profile_facts *facts = &profile->facts;

	json_begin_array(json, "losses");
	for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
		const bool has_more = facts->lost_uncounted & 1u << cause;

		if (!facts->lost[cause] && !has_more)
			continue;
		json_begin_object(json, NULL);
		json_string(json, "what", loss_texts[cause].name);
		json_unsigned(json, "count", facts->lost[cause]);
		json_bool(json, "more", has_more);
		json_string(json, "cause", loss_texts[cause].cause);
		json_string(json, "remedy", facts_loss_remedy(profile, cause));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_known_text(struct json *json, const char *key, const char *text)
{
	json_string(json, key, *text ? text : NULL);
}

static void write_known_number(struct json *json, const char *key, uint64_t number)
{
	if (number)
		json_unsigned(json, key, number);
	else
		json_string(json, key, NULL);
}

static void write_facts(struct json *json, const struct profile_facts *facts)
{
	json_unsigned(json, "files", facts->file_count);
	write_known_text(json, "command", facts->command);
	write_known_text(json, "host", facts->host);
	write_known_text(json, "kernel", facts->kernel);
	write_known_text(json, "cpu_model", facts->cpu_model);
	write_known_number(json, "cpu_mhz", facts->cpu_khz / 1000);
	write_known_number(json, "cpus", facts->cpu_count);
	write_known_text(json, "recorder", facts->recorder);
	write_known_text(json, "sampler", facts->sampler);
	write_known_number(json, "duration_ns", facts->duration);
	json_unsigned(json, "user_time_ns", facts->user_time);
	json_unsigned(json, "kernel_time_ns", facts->kernel_time);
	json_unsigned(json, "first_time_ns", facts->first_time);
	json_unsigned(json, "last_time_ns", facts->last_time);
	json_begin_array(json, "notes");
	vector_for_each(note, &facts->notes)
		json_string(json, NULL, *note);
	json_end_array(json);
}

static void write_json(FILE *out, const struct profile *profile)
{
	const struct profile_facts *facts = &profile->facts;
	CLEANUP(summary_fini) struct summary summary;
	struct json json = { out, .line_depth = 2 };

	summary_init(&summary, profile);
	json_begin_object(&json, NULL);
	json_string(&json, "arch", *facts->arch ? facts->arch : "unknown");
	json_string(&json, "event", profile->events.items[0].name);
	json_unsigned(&json, "samples", summary.total.samples);
	json_unsigned(&json, "lost", facts_lost(facts));
	write_stacks(&json, &summary.quality.stacks);
	json_begin_object(&json, "events");
	trace_write_event_counts(profile->trace, &json);
	json_end_object(&json);
	json_unsigned(&json, "calls", summary.total.calls);
	json_unsigned(&json, "throttled", facts->lost[LOSS_THROTTLED]);
	json_bool(&json, "complete", facts_are_complete(facts));
	json_unsigned(&json, "idle", summary.idle_samples);
	event_totals_write(&json, "by_event", profile);
	write_missing(&json, &summary.quality);
	write_losses(&json, profile);
	write_facts(&json, facts);
	json_end_object(&json);
}

static void write_text(FILE *out, const struct profile *profile)
{
	trace_print_heading(out, profile->trace);
	header_print_recording(out, profile);
	vector_for_each(event, &profile->events)
		header_print_event(out, profile, event, true);
}

bool summary_write(FILE *out, const struct profile *profile, const struct trace_options *options,
		   struct error *error)
{
	if (options->output->format == FORMAT_CSV)
		write_csv(out, profile);
	else if (options->output->format == FORMAT_JSON)
		write_json(out, profile);
	else if (timeline_has_events(profile->trace) && !profile->facts.samples_read)
		return trace_write_overview(out, profile, options, error);
	else
		write_text(out, profile);
	return true;
}
