/* A later file of a recorder repeats the symbols that it needs, in their order, and no others. */
#include "libsample/reader.h"
#include "record/output/old_symbols.h"
#include "tests/support/unit.h"

struct trial {
	struct catalog catalog;
	struct writer *writer;
	struct old_symbols old;
	image_id kernel, jit;
};

static void add_symbol(struct trial *trial, image_id image, const char *name, uint64_t offset)
{
	const string_id text = catalog_intern_text(&trial->catalog, name);

	catalog_add_symbol(&trial->catalog, &(struct stored_symbol){ image, text, offset, 100 });
}

static void trial_init(struct trial *trial)
{
	catalog_init(&trial->catalog);
	trial->kernel = catalog_intern_image(&trial->catalog, &(struct image){ IMAGE_KERNEL });
	trial->jit = catalog_intern_image(&trial->catalog, &(struct image){ IMAGE_JIT });
	add_symbol(trial, trial->kernel, "third", 300);
	add_symbol(trial, trial->kernel, "first", 100);
	add_symbol(trial, trial->kernel, "second", 200);
	add_symbol(trial, trial->jit, "replaced", 500);
	add_symbol(trial, trial->jit, "compiled", 500);
	trial->writer = writer_new(&trial->catalog);
	old_symbols_init(&trial->old, &trial->catalog, trial->writer);
}

static void add_sample(struct trial *trial, struct frame caller, struct frame leaf)
{
	struct catalog *catalog = &trial->catalog;
	const frame_id frames[] = { catalog_intern_frame(catalog, &leaf),
				    catalog_intern_frame(catalog, &caller) };
	const struct event event = {
		.kind = EVENT_SAMPLE,
		.sample = { .counter = catalog_intern_counter(
				    catalog, &(struct counter){ .name = catalog_intern_text(
									catalog, "ticks") }),
			    .count = 1,
			    .stack = catalog_push_frames(catalog, 0, frames, 2) },
	};

	old_symbols_provide(&trial->old, &event);
	writer_add(trial->writer, &event);
}

/* Ends the trial, and reads its file back. */
static void assert_file_names(struct trial *trial, const char *expected)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };
	CLEANUP(buffer_fini) struct buffer file = { 0 };
	CLEANUP(buffer_fini) struct buffer names = { 0 };
	CLEANUP(catalog_fini) struct catalog read;
	struct error error;
	struct event event;

	old_symbols_catch_up(&trial->old);
	writer_take_chunk(trial->writer, true, &chunk);
	chunk_append_file_header(&file);
	chunk_pack(&chunk, &file);
	old_symbols_fini(&trial->old);
	writer_free(trial->writer);
	catalog_fini(&trial->catalog);
	catalog_init(&read);

	CLEANUP(input_freep) struct input *input = input_over(file.bytes, file.size, "trial");
	CLEANUP(source_freep) struct source *reader = reader_new(input, &read, &error);

	while (source_next(reader, &event, &error) == PULL_EVENT)
		assert_int_equal(event.kind, EVENT_SAMPLE);
	for (uint32_t i = 0; i < key_set_count(&read.symbols); i++)
		buffer_printf(&names, "%s ", catalog_text(&read, catalog_symbol(&read, i)->name));
	assert_string_equal(buffer_text(&names), expected);
}

TEST(the_kernel_gives_only_the_functions_on_a_stack)
{
	struct trial trial;

	trial_init(&trial);
	/* The call was the last instruction of "first". */
	add_sample(&trial, (struct frame){ 200, trial.kernel, .flags = FRAME_IS_RETURN },
		   (struct frame){ 300, trial.kernel });
	assert_file_names(&trial, "third first ");
}

TEST(stack_ids_that_are_used_again_are_looked_at_again)
{
	struct trial trial;

	trial_init(&trial);
	add_sample(&trial, (struct frame){ 110, trial.kernel },
		   (struct frame){ 120, trial.kernel });
	catalog_forget_stacks(&trial.catalog);
	add_sample(&trial, (struct frame){ 550, trial.jit }, (struct frame){ 220, trial.kernel });
	assert_file_names(&trial, "first second replaced compiled ");
}

TEST(a_new_symbol_comes_after_the_old_ones_that_it_replaces)
{
	struct trial trial;

	trial_init(&trial);
	add_symbol(&trial, trial.jit, "newest", 500);
	assert_file_names(&trial, "replaced compiled newest ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_gives_only_the_functions_on_a_stack),
		cmocka_unit_test(stack_ids_that_are_used_again_are_looked_at_again),
		cmocka_unit_test(a_new_symbol_comes_after_the_old_ones_that_it_replaces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
