#include "record/tally.h"

#include "base/number.h"
#include "base/text.h"

void tally_count_event(struct tally *tally, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE) {
		const struct sample *sample = &event->sample;

		tally->samples += sample->count;
		tally->calls += sample->calls;
		if (sample->end == STACK_NOT_WALKED)
			tally->unwalked += sample->count;
		else if (sample->end != STACK_UNJUDGED)
			tally->judged += sample->count;
		if (sample->end == STACK_ROOT)
			tally->whole += sample->count;
	} else if (event->kind == EVENT_FORK) {
		tally->tasks++;
	} else if (event->kind == EVENT_EXIT) {
		tally->tasks -= tally->tasks > 0;
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_THROTTLED) {
		tally->throttled += event->loss.count;
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_TRACE_OVERRUN) {
		tally->missed += event->loss.count;
	} else if (event->kind == EVENT_LOSS) {
		tally->lost += event->loss.count;
	}
}

void tally_describe(const struct tally *tally, struct output_totals totals, struct buffer *text)
{
	/* A counted call is stored as a sample too. */
	const uint64_t samples = totals.samples - MIN(totals.samples, tally->calls);
	const uint64_t lost = tally->lost + tally->throttled + tally->missed + totals.dropped;

	if (tally->calls)
		buffer_printf(text, "%s call%s, ", number_format_count(tally->calls).text,
			      tally->calls == 1 ? "" : "s");
	if (samples || !tally->calls)
		buffer_printf(text, "%s sample%s, ", number_format_count(samples).text,
			      samples == 1 ? "" : "s");
	buffer_printf(text, "%s lost, ", number_format_count(lost).text);
	if (tally->unwalked) {
		buffer_append_text(text, "stacks left for cgreport to walk, ");
	} else if (tally->judged && totals.samples) {
		/* Rounded down, so that 100% means all. */
		const unsigned tenths = (unsigned)(1000 * tally->whole / tally->judged);

		buffer_printf(text, "%u.%u%% whole stacks, ", tenths / 10, tenths % 10);
	}
	buffer_append_text(text, number_format_size(totals.bytes).text);
}

void tally_print_summary(const struct tally *tally, const struct output *output)
{
	const struct output_totals totals = output_totals(output);
	const char *file = output_report_argument(output);
	const bool is_default = text_equal(file, "cg.data");
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (tally->lost)
		print_notice(
			"the kernel dropped %s samples; use a lower -F, a larger -m, or shorter "
			"dumps such as --call-graph auto,8192",
			number_format_count(tally->lost).text);
	if (tally->missed)
		print_notice("%s hits or calls were lost, so the counts are lower bounds; watch "
			     "fewer functions, or for probes use a larger -m or --call-graph fp",
			     number_format_count(tally->missed).text);
	if (tally->throttled)
		print_notice("the kernel throttled about %s samples; use a lower -F, or run: sudo "
			     "sysctl kernel.perf_cpu_time_max_percent=75 "
			     "kernel.perf_event_max_sample_rate=100000",
			     number_format_count(tally->throttled).text);
	if (totals.dropped)
		print_notice("the output could not take %s samples; write to a faster place, or "
			     "raise any --max-size",
			     number_format_count(totals.dropped).text);
	tally_describe(tally, totals, &text);
	print_notice("%s; view with: cgreport%s%s", buffer_text(&text), is_default ? "" : " ",
		     is_default ? "" : file);
}
