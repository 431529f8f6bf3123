#include "report/annotate/source_access.h"

#include "base/text.h"
#include "image/naming/symbolize.h"

#include <unistd.h>

enum {
	USER_LIMIT = 63 /* the next bit of a user_set stands for all further ones */
};

typedef uint64_t user_set;

/* That one image names one file. */
struct mention {
	string_id file;
	image_id image;
	frame_id frame; /* one that does: if possible, one that was named from the binary */
	user_set users;
};

struct source_access {
	const struct profile *profile;
	const struct search *search;
	VECTOR(const char *) users;
	VECTOR(struct mention) mentions; /* listed once a file is not open to everyone */
};

struct source_access *source_access_new(const struct profile *profile, const struct search *search)
{
	struct source_access *access = xmalloc(sizeof *access);

	*access = (struct source_access){ .profile = profile, .search = search };
	return access;
}

void source_access_free(struct source_access *access)
{
	if (!access)
		return;
	vector_fini(&access->users);
	vector_fini(&access->mentions);
	free(access);
}

static user_set intern_user(struct source_access *access, const char *user)
{
	size_t index = 0;

	while (index < access->users.count && access->users.items[index] != user)
		index++;
	if (index == access->users.count && index <= USER_LIMIT)
		vector_push(&access->users, index < USER_LIMIT ? user : USER_FOREIGN);
	return (user_set)1 << MIN(index, USER_LIMIT);
}

/* By location. The caller frees it. */
static user_set *find_users(struct source_access *access)
{
	const struct profile *profile = access->profile;
	AUTO_FREE user_set *of_threads = xcalloc(profile->threads.count, sizeof *of_threads);
	AUTO_FREE user_set *of_paths = xcalloc(profile->paths.count, sizeof *of_paths);
	user_set *of_locations = xcalloc(profile->locations.count, sizeof *of_locations);

	for (thread_id id = 1; id < profile->threads.count; id++)
		of_threads[id] = intern_user(access, profile_thread(profile, id)->user);
	vector_for_each(event, &profile->events)
		for (const struct profile_event *side = event; side; side = side->base)
			vector_for_each(entry, &side->entries)
				of_paths[entry->path] |= of_threads[entry->thread];
	for (path_id id = (path_id)profile->paths.count - 1; id; id--) {
		of_paths[profile_path(profile, id)->callers] |= of_paths[id];
		of_locations[profile_path(profile, id)->location] |= of_paths[id];
	}
	return of_locations;
}

static void list_mentions(struct source_access *access)
{
	const struct profile *profile = access->profile;
	AUTO_FREE user_set *users = find_users(access);
	CLEANUP(key_set_fini) struct key_set keys = { 0 };

	for (location_id id = 1; id < profile->locations.count; id++) {
		const struct location *location = profile_location(profile, id);
		const struct frame *frame = catalog_frame(profile->catalog, location->frame);
		const uint32_t key[] = { location->file, frame->image };
		const uint32_t index = key_set_intern(&keys, key, sizeof key);

		if (index == access->mentions.count)
			vector_push(&access->mentions,
				    (struct mention){ .file = location->file,
						      .image = frame->image,
						      .frame = location->frame });
		if (!frame->place)
			access->mentions.items[index].frame = location->frame;
		access->mentions.items[index].users |= users[id];
	}
}

/* A packed recording or a text gives its own paths. */
static bool binary_names_file(const struct profile *profile, const struct mention *mention)
{
	struct frame frame = *catalog_frame(profile->catalog, mention->frame);

	if (!frame.place)
		return true;
	frame.place = 0;

	struct frame_query query = { .frame = catalog_intern_frame(profile->catalog, &frame) };

	symbolize_frames(profile->images,
			 &(struct symbolize_options){ .inlines = true, .lines = true }, &query, 1);
	for (place_id id = query.place; id; id = catalog_place(profile->catalog, id)->inlined_into)
		if (catalog_place(profile->catalog, id)->file == mention->file)
			return true;
	return false;
}

/*
 * A copy in a cache belongs to whoever recorded, and root owns whatever it copied or installed, so
 * neither says who ran the program.
 */
static bool owner_stands_for_user(const struct source_access *access, const struct image *image,
				  const struct binary *binary)
{
	const struct search *search = access->search;
	const char *path = binary_file(binary)->path;

	if (!binary_file(binary)->author)
		return false;
	vector_for_each(folder, &search->debug_dirs)
		if (text_starts_with(path, *folder))
			return true;
	return image->kind != IMAGE_FILE ||
	       (search->symfs && text_starts_with(path, search->symfs)) ||
	       text_equal(path, catalog_text(access->profile->catalog, image->path));
}

static struct source_user parse_user(const char *text)
{
	char *end;
	const uint64_t uid = strtoull(text, &end, 10);

	if (end == text || *end != ':' || uid >= ANY_USER)
		return (struct source_user){ .uid = ANY_USER };
	return (struct source_user){ .uid = (uint32_t)uid, .groups = end + 1 };
}

static void add_users(const struct source_access *access, const struct mention *mention,
		      source_users *users)
{
	const struct profile *profile = access->profile;
	const struct image image = *catalog_image(profile->catalog, mention->image);
	/* An interpreted file is named by the process that ran it, and by no binary. */
	const bool is_interpreted = image.kind == IMAGE_SOURCE;
	struct binary *binary = image_store_binary(profile->images, mention->image);

	if (!is_interpreted && (!binary || !binary_names_file(profile, mention))) {
		source_users_add(users, ANY_USER);
		return;
	}
	for (size_t i = 0; i < access->users.count; i++) {
		/* The filters may have left out the threads that ran it. */
		if (mention->users && !(mention->users >> i & 1))
			continue;
		if (*access->users.items[i])
			vector_push(users, parse_user(access->users.items[i]));
		else if (!binary || !owner_stands_for_user(access, &image, binary))
			source_users_add(users, ANY_USER);
	}
	if (binary)
		source_users_add_authors(users, binary);
}

/*
 * perf.data cannot show who wrote it. But it can show that each binary which names the file ran on
 * this machine, and the user's own program could have read the file itself. Root takes no such
 * word.
 */
static bool ran_as_own_program(const struct source_access *access, const char *path)
{
	const struct profile *profile = access->profile;
	bool is_mentioned = false;

	vector_for_each(mention, &access->mentions) {
		if (!text_equal(catalog_text(profile->catalog, mention->file), path))
			continue;
		if (!image_store_ran_here(profile->images, mention->image))
			return false;
		is_mentioned = true;
	}
	return is_mentioned && geteuid() != 0;
}

enum source_result source_access_read(struct source_access *access, const char *path,
				      struct buffer *out)
{
	const struct profile *profile = access->profile;
	CLEANUP(vector_fini) source_users users = { 0 };
	enum source_result result;

	source_users_add(&users, ANY_USER);
	result = source_file_read(access->search, path, &users, out);
	if (result != SOURCE_REFUSED)
		return result;
	if (!access->mentions.count)
		list_mentions(access);
	users.count = 0;
	vector_for_each(author, &profile->input_authors)
		if (*author != ANY_USER || !ran_as_own_program(access, path))
			source_users_add(&users, *author);
	vector_for_each(mention, &access->mentions)
		if (text_equal(catalog_text(profile->catalog, mention->file), path))
			add_users(access, mention, &users);
	return source_file_read(access->search, path, &users, out);
}
