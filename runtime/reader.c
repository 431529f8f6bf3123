#include "runtime/reader.h"

static void clear_memo(struct runtime_memo *memo)
{
	map_fini(&memo->index);
	*memo = (struct runtime_memo){ 0 };
}

void runtime_reader_fini(struct runtime_reader *reader)
{
	snapshot_fini(&reader->memory);
	for (size_t i = 0; i < READER_THREAD_COUNT; i++) {
		vector_fini(&reader->threads[i].blocks);
		clear_memo(&reader->threads[i].memo);
	}
}

void runtime_reader_read(struct runtime_reader *reader, memory_fetcher *fetch,
			 const struct runtime_instance *instance, const struct held_thread *thread,
			 struct runtime_capture *capture)
{
	const struct runtime_build *build = instance->build;
	struct known_thread *known = &reader->threads[thread->tid % READER_THREAD_COUNT];

	if (known->tid != thread->tid || known->instance.build != build ||
	    known->instance.root != instance->root) {
		known->tid = thread->tid;
		known->instance = *instance;
		clear_memo(&known->memo);
		known->blocks.count = 0;
	}
	capture->build = build;
	capture->root = instance->root;
	capture->frames.count = capture->activations.count = 0;
	capture->calls.count = capture->guards.count = capture->switches.count = 0;
	buffer_clear(&capture->text);
	snapshot_begin(&reader->memory, fetch, thread->tid, build->word_size, &known->blocks);
	capture->is_sound =
		build->runtime->read(instance, thread, &reader->memory, &known->memo, capture) &&
		!reader->memory.failed;
	snapshot_list_likely(&reader->memory, &known->blocks);
	if (!capture->is_sound)
		clear_memo(&known->memo);
}
