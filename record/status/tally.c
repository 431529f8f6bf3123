#include "record/status/tally.h"

#include "base/number.h"
#include "base/text.h"

void tally_free_weights(struct tally *tally)
{
	vector_fini(&tally->weights);
}

static void count_sample(struct tally *tally, const struct event *event)
{
	const struct sample *sample = &event->sample;
	const enum counter_kind kind = catalog_counter(tally->catalog, sample->counter)->kind;

	tally->samples += sample->count;
	tally->calls += sample->calls;
	if (sample->end == STACK_NOT_WALKED)
		tally->unwalked += sample->count;
	/* cgreport's table leaves the idle task out. */
	if (kind == COUNTER_SAMPLED && !event->task.pid && !event->task.tid)
		return;
	vector_extend_to(&tally->weights, (size_t)sample->counter + 1);

	struct tally_weights *weights = &tally->weights.items[sample->counter];

	weights->all += sample->period;
	if (sample->end == STACK_ROOT)
		weights->whole += sample->period;
	else if (sample->end == STACK_NOT_SAMPLED)
		weights->not_sampled += sample->period;
	else if (stack_end_is_cut(sample->end))
		weights->cut += sample->period;
}

void tally_count_event(struct tally *tally, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE) {
		count_sample(tally, event);
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_THROTTLED) {
		tally->throttled += event->loss.count;
	} else if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_TRACE_OVERRUN) {
		tally->missed += event->loss.count;
	} else if (event->kind == EVENT_LOSS) {
		tally->lost += event->loss.count;
	}
}

/* Rounded down, so that 100% means all. */
static unsigned whole_tenths(const struct tally_weights *weights)
{
	const double share = (double)weights->whole / (double)(weights->whole + weights->cut);

	return weights->cut ? MIN((unsigned)(1000 * share), 999) : 1000;
}

/* The figure of the event that cgreport shows first, and that of the worst other if it is lower. */
static void describe_stacks(const struct tally *tally, struct buffer *text)
{
	const struct tally_weights *weights = tally->weights.items;
	counter_id first = 0, worst = 0;

	for (counter_id id = 1; id < tally->weights.count; id++) {
		if (!weights[id].whole && !weights[id].cut)
			continue;
		if (!first || counter_rank(catalog_counter(tally->catalog, id)) <
				      counter_rank(catalog_counter(tally->catalog, first)))
			first = id;
		if (!worst || whole_tenths(&weights[id]) < whole_tenths(&weights[worst]))
			worst = id;
	}
	if (!first)
		return;

	const unsigned tenths = whole_tenths(&weights[first]),
		       least = whole_tenths(&weights[worst]);

	buffer_printf(text, "%u.%u%% whole stacks", tenths / 10, tenths % 10);
	if (least < tenths)
		buffer_printf(
			text, " (%s: %u.%u%%)",
			catalog_text(tally->catalog, catalog_counter(tally->catalog, worst)->name),
			least / 10, least % 10);
	buffer_append_text(text, ", ");
}

static void describe_not_sampled(const struct tally *tally, struct buffer *text)
{
	vector_for_each(weights, &tally->weights) {
		const double percent =
			100 * (double)weights->not_sampled / (double)MAX(weights->all, 1);

		if (percent >= NOT_SAMPLED_NOTABLE_PERCENT) {
			buffer_printf(text, "%.1f%% of the CPU time not sampled, ", percent);
			return;
		}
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
	if (tally->unwalked)
		buffer_append_text(text, "stacks left for cgreport to walk, ");
	else if (totals.samples)
		describe_stacks(tally, text);
	describe_not_sampled(tally, text);
	buffer_append_text(text, number_format_size(totals.bytes).text);
}

void tally_print_losses(const struct tally *tally, const struct output *output)
{
	const struct output_totals totals = output_totals(output);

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
}

void tally_print_summary(const struct tally *tally, const struct output *output)
{
	const char *file = output_report_argument(output);
	const bool is_default = text_equal(file, "cg.data");
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	tally_describe(tally, output_totals(output), &text);
	print_notice("%s; view with: cgreport%s%s", buffer_text(&text), is_default ? "" : " ",
		     is_default ? "" : file);
}
