#include "report/load/tally.h"

_Static_assert(sizeof(struct tally_key) == 20 && sizeof(struct owner) == 32,
	       "keys are compared as bytes");

void tally_fini(struct tally *tally)
{
	vector_fini(&tally->rows);
	vector_fini(&tally->counters);
	vector_fini(&tally->moments);
	key_set_fini(&tally->owners);
	vector_fini(&tally->first_rows);
	id_index_fini(&tally->later_rows);
}

static uint32_t intern_owner(struct tally *tally, const struct task *task, string_id host,
			     program_id program, unsigned details)
{
	struct owner owner = { .task.comm = task->comm,
			       .program = program,
			       .is_idle_task = !task->pid && !task->tid };

	if (details & DETAIL_THREADS) {
		owner.task = *task;
		owner.host = host;
	} else if (!task->comm) {
		owner.task.tid = task->tid;
	}
	owner.task.user = details & DETAIL_LINES ? task->user : 0;
	if (!key_set_count(&tally->owners) ||
	    memcmp(tally_owner(tally, tally->last_owner), &owner, sizeof owner) != 0)
		tally->last_owner = key_set_intern(&tally->owners, &owner, sizeof owner);
	return tally->last_owner;
}

static bool row_has_key(const struct tally *tally, uint32_t row, const struct tally_key *key)
{
	return memcmp(&tally->rows.items[row].key, key, sizeof *key) == 0;
}

static uint32_t add_row(struct tally *tally, const struct tally_key *key)
{
	vector_push(&tally->rows, (struct tally_row){ .key = *key });
	return (uint32_t)tally->rows.count - 1;
}

/* Most stacks belong to one command and event, and are found without hashing. */
static uint32_t intern_row(struct tally *tally, const struct tally_key *key)
{
	uint32_t *first = &tally->first_rows.items[key->stack], row;

	if (!*first)
		*first = add_row(tally, key) + 1;
	if (row_has_key(tally, *first - 1, key))
		return *first - 1;

	struct id_probe probe = id_probe_start(hash_bytes(key, sizeof *key));

	while (id_index_next(&tally->later_rows, &probe, &row))
		if (row_has_key(tally, row, key))
			return row;
	row = add_row(tally, key);
	id_index_add(&tally->later_rows, probe, row);
	return row;
}

static void note_period(struct tally *tally, const struct sample *sample)
{
	vector_extend_to(&tally->counters, (size_t)sample->counter + 1);

	struct tally_counter *counter = &tally->counters.items[sample->counter];

	if (sample->end == STACK_NOT_SAMPLED) {
		counter->has_not_sampled = true;
		return;
	}
	if (!counter->has_samples && sample->count) {
		counter->has_samples = true;
		counter->period = sample->period / sample->count;
	}
	counter->period_varies |= sample->period != counter->period * sample->count;
	counter->samples += sample->count;
	counter->period_sum += sample->period;
}

/* With many stacks each look-up misses the cache twice, and in a batch those misses overlap. */
void tally_flush(struct tally *tally)
{
	const size_t count = tally->batch_count;
	const struct tally_row *batch = tally->batch;
	stack_id highest = 0;

	for (size_t i = 0; i < count; i++)
		highest = MAX(highest, batch[i].key.stack);
	vector_extend_to(&tally->first_rows, (size_t)highest + 1);
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&tally->first_rows.items[batch[i].key.stack]);
	for (size_t i = 0; i < count; i++) {
		const uint32_t first = tally->first_rows.items[batch[i].key.stack];

		if (first) {
			__builtin_prefetch(&tally->rows.items[first - 1].weight);
			__builtin_prefetch(&tally->rows.items[first - 1].key.is_stitched);
		}
	}
	for (size_t i = 0; i < count; i++) {
		const uint32_t row = intern_row(tally, &batch[i].key);

		weight_add(&tally->rows.items[row].weight, &batch[i].weight);
		if (tally->moments.count)
			tally->moments.items[tally->moments.count - count + i].entry = row;
	}
	tally->batch_count = 0;
}

void tally_add(struct tally *tally, const struct event *event, string_id host, program_id program,
	       unsigned details)
{
	const struct sample *sample = &event->sample;

	tally->batch[tally->batch_count++] = (struct tally_row){
		.weight = { sample->count, sample->period, sample->calls },
		.key = {
			.stack = sample->stack,
			.counter = sample->counter,
			.owner = intern_owner(tally, &event->task, host, program, details),
			.cpu = details & DETAIL_CPUS ? event->cpu : CPU_UNKNOWN,
			.run = tally->run,
			.end = (uint8_t)sample->end,
			.is_stitched = sample->stitched_frames != 0,
		},
	};
	note_period(tally, sample);
	if (details & DETAIL_MOMENTS)
		vector_push(&tally->moments,
			    (struct moment){ .time = event->time,
					     .value = sample->period,
					     .cpu = event->cpu,
					     .samples = (uint32_t)MIN(sample->count, UINT32_MAX) });
	if (tally->batch_count == TALLY_BATCH_SIZE)
		tally_flush(tally);
}

void tally_coarsen(struct tally *tally, unsigned details)
{
	tally_flush(tally);

	CLEANUP(tally_fini) struct tally old = *tally;

	*tally = (struct tally){ .run = old.run };
	vector_for_each(counter, &old.counters)
		vector_push(&tally->counters, *counter);
	vector_extend_to(&tally->first_rows, old.first_rows.count);
	vector_for_each(row, &old.rows) {
		const struct owner *owner = tally_owner(&old, row->key.owner);

		row->key.owner =
			intern_owner(tally, &owner->task, owner->host, owner->program, details);

		const uint32_t index = intern_row(tally, &row->key);

		weight_add(&tally->rows.items[index].weight, &row->weight);
	}
}
