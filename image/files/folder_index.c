#include "image/files/folder_index.h"

#include "base/file.h"
#include "base/text.h"
#include "image/elf/elf.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>

enum {
	DEPTH_LIMIT = 32,
	FILE_LIMIT = 200000,
};

struct listing {
	struct listing *next;
	char *folder;
	enum folder_detail detail;
	indexed_files files;
};

struct folder_index {
	pthread_mutex_t lock;
	struct listing *listings;
};

struct folder_index *folder_index_new(void)
{
	struct folder_index *index = xcalloc(1, sizeof *index);

	pthread_mutex_init(&index->lock, NULL);
	return index;
}

void folder_index_free(struct folder_index *index)
{
	if (!index)
		return;
	for (struct listing *listing = index->listings, *next; listing; listing = next) {
		next = listing->next;
		vector_for_each(file, &listing->files) {
			free(file->path);
			free(file->build_id);
		}
		vector_fini(&listing->files);
		free(listing->folder);
		free(listing);
	}
	pthread_mutex_destroy(&index->lock);
	free(index);
}

static void read_identity(struct indexed_file *indexed, enum folder_detail detail)
{
	const char *path = indexed->path;
	struct error ignored;
	CLEANUP(file_closep) const int fd = file_open_regular(path, NULL, &ignored);
	CLEANUP(elf_file_freep)
	struct elf_file *file = fd < 0 ? NULL : elf_file_map(fd, path, &ignored);

	indexed->build_id = xstrdup(file ? file->build_id : "");
	if (detail == FOLDER_CODE_HASHES && file && !*file->build_id)
		indexed->code = fingerprint_code_hashes(file);
}

static bool is_folder(DIR *parent, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(parent), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

static void list_folder(struct listing *listing, const char *folder, unsigned depth)
{
	DIR *stream = depth < DEPTH_LIMIT ? opendir(folder) : NULL;
	const struct dirent *entry;

	if (!stream)
		return;
	while (listing->files.count < FILE_LIMIT && (entry = readdir(stream))) {
		/* Of the hidden folders, .build-id is reached directly and only .debug matters. */
		if (entry->d_name[0] == '.' && !text_equal(entry->d_name, ".debug"))
			continue;
		struct indexed_file file = { .path = xasprintf("%s/%s", folder, entry->d_name) };

		if (is_folder(stream, entry)) {
			list_folder(listing, file.path, depth + 1);
			free(file.path);
			continue;
		}
		if (listing->detail != FOLDER_NAMES)
			read_identity(&file, listing->detail);
		vector_push(&listing->files, file);
	}
	closedir(stream);
}

const indexed_files *folder_index_list(struct folder_index *index, const char *folder,
				       enum folder_detail detail)
{
	struct listing *listing;

	pthread_mutex_lock(&index->lock);
	for (listing = index->listings; listing; listing = listing->next)
		if (listing->detail == detail && text_equal(listing->folder, folder))
			break;
	if (!listing) {
		listing = xmalloc(sizeof *listing);
		*listing = (struct listing){ index->listings, xstrdup(folder), detail, { 0 } };
		list_folder(listing, folder, 0);
		index->listings = listing;
	}
	pthread_mutex_unlock(&index->lock);
	return &listing->files;
}
