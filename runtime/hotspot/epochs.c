#include "runtime/hotspot/epochs.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/hotspot/jvm.h"

enum {
	COUNTER_LIMIT = 4096,
	LAST_WITH_SWEEPER = 19,
};

/* Full collections, and the pauses of concurrent ones, of which each has two or more. */
static const char *const collector_names[COLLECTOR_COUNT] = { "sun.gc.collector.1.invocations",
							      "sun.gc.collector.2.invocations" };

/* The counters that jstat shows. They are all there once the VM says that they are ready. */
static void seek_collectors(struct jvm *jvm)
{
	struct epochs *epochs = &jvm->epochs;
	const uint64_t counters = jvm_field(jvm, 0, VM_COUNTERS);

	if (counters && !jvm_field(jvm, counters, COUNTERS_ARE_READY))
		return;
	epochs->has_sought_collectors = true;
	if (!counters)
		return;

	const uint64_t count = jvm_field(jvm, counters, COUNTERS_COUNT);
	uint64_t entry = counters + jvm_field(jvm, counters, COUNTERS_FIRST);
	char name[48];

	for (uint64_t i = 0; i < MIN(count, COUNTER_LIMIT); i++) {
		hotspot_read_text(jvm->sample->memory, entry + jvm_field(jvm, entry, COUNTER_NAME),
				  name, sizeof name);
		for (size_t collector = 0; collector < COLLECTOR_COUNT; collector++)
			if (text_equal(name, collector_names[collector]))
				epochs->collectors[collector] =
					entry + jvm_field(jvm, entry, COUNTER_DATA);
		entry += jvm_field(jvm, entry, COUNTER_LENGTH);
	}
}

/* The top bit keeps the two ways of counting apart. */
static uint64_t count_collections(const struct jvm *jvm)
{
	const uint64_t *collectors = jvm->epochs.collectors;
	struct snapshot *memory = jvm->sample->memory;

	if (collectors[0] || collectors[1])
		return (collectors[0] ? 2 * snapshot_word(memory, collectors[0]) : 0) +
		       (collectors[1] ? snapshot_word(memory, collectors[1]) : 0);

	const uint64_t all = jvm_field(jvm, jvm_field(jvm, 0, VM_HEAP), HEAP_COLLECTIONS);

	return all ? 2 * all | UINT64_C(1) << 63 : 0;
}

static void advance(struct epoch *epoch, uint64_t count, uint64_t now)
{
	if (count != epoch->count)
		*epoch = (struct epoch){ .count = count, .since = now };
}

bool epochs_poll(struct jvm *jvm)
{
	struct jit_sample *sample = jvm->sample;
	struct epochs *epochs = &jvm->epochs;
	const uint64_t began = sample->now(), sweeper = jvm_symbol(jvm, SYMBOL_SWEEPS);

	jit_reread(sample);
	if (!epochs->has_sought_collectors)
		seek_collectors(jvm);

	const uint64_t collections = count_collections(jvm);
	const uint64_t sweeps = sweeper ? snapshot_number(sample->memory, sweeper, 4) : 0;
	const uint64_t now = sample->now();

	if (sample->memory->failed)
		return false;
	advance(&epochs->classes, collections, now);
	advance(&epochs->code, collections + sweeps, now);
	if (!sweeper && jvm->layout.version <= LAST_WITH_SWEEPER)
		epochs->code.since = NEVER;
	epochs->polled_at = began;
	return true;
}

bool epoch_has_sample(const struct jvm *jvm, const struct epoch *epoch)
{
	return epoch->since <= jvm->sample->time && jvm->sample->time <= jvm->epochs.polled_at;
}

bool proof_holds(const struct jvm *jvm, const struct epoch *epoch, const struct proof *proof)
{
	return (proof->lasts && proof->count == epoch->count && epoch_has_sample(jvm, epoch)) ||
	       (proof->from <= jvm->sample->time && jvm->sample->time <= proof->until);
}

bool proof_renew(const struct jvm *jvm, const struct epoch *epoch, struct proof *proof,
		 uint64_t began, bool is_same)
{
	if (!is_same)
		proof->from = jvm->sample->now();
	proof->until = began;
	proof->count = epoch->count;
	proof->lasts = epoch_has_sample(jvm, epoch);
	if (proof->lasts)
		proof->from = MIN(proof->from, jvm->sample->time);
	return proof_holds(jvm, epoch, proof);
}
