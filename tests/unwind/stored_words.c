/* stored_words FILE: writes out the bytes of every dump, register and chain in a recording. */
#include "libsample/reader.h"

#include <stdio.h>

static void write_words(const struct sample *sample)
{
	const struct user_state *user = sample->user;

	fwrite(user->dump, 1, user->dump_size, stdout);
	fwrite(user->registers.value, 1, sizeof user->registers.value, stdout);
	for (uint32_t i = 0; i < sample->user_chain.count; i++)
		fwrite(&sample->user_chain.addresses[i], sizeof(uint64_t), 1, stdout);
}

int main(int argc, char **argv)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct event event;
	struct error error;

	catalog_init(&catalog);

	CLEANUP(input_freep) struct input *input = argc == 2 ? input_open(argv[1], &error) : NULL;
	CLEANUP(source_freep)
	struct source *reader = input ? reader_new(input, &catalog, &error) : NULL;

	while (reader && source_next(reader, &event, &error) == PULL_EVENT)
		if (event.kind == EVENT_SAMPLE && event.sample.user)
			write_words(&event.sample);
	return !reader;
}
