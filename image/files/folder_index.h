/* The files below the folders that a search names, listed once. Any thread may ask. */
#pragma once

#include "base/macros.h"
#include "base/vector.h"
#include "image/elf/fingerprint.h"

struct indexed_file {
	char *path;
	char *build_id;		 /* "" for none; NULL unless build-IDs were asked for */
	struct code_hashes code; /* if they were asked for, and it has no build-ID */
};

typedef VECTOR(struct indexed_file) indexed_files;

enum folder_detail {
	FOLDER_NAMES,
	FOLDER_BUILD_IDS,   /* opens every file, but unpacks none */
	FOLDER_CODE_HASHES, /* also reads the code of those with no build-ID */
};

struct folder_index;

struct folder_index *folder_index_new(void);
void folder_index_free(struct folder_index *index);
DEFINE_FREEP(folder_index);

/* The answer lives as long as the index. Links to folders are not followed. */
const indexed_files *folder_index_list(struct folder_index *index, const char *folder,
				       enum folder_detail detail);
