/* Build-IDs, as lower-case hexadecimal text. The empty text means that there is none. */
#pragma once

#include "base/cursor.h"

enum {
	BUILD_ID_SIZE_LIMIT = 64,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_SIZE_LIMIT + 1,
};

/* Leaves `text` as it is unless the bytes fit. */
bool build_id_from_bytes(struct cursor bytes, char text[BUILD_ID_TEXT_SIZE]);

/* Finds the GNU build-ID among ELF notes. */
bool build_id_from_notes(struct cursor notes, char text[BUILD_ID_TEXT_SIZE]);

/* The same from a file of notes, as /sys has for the kernel and each module. */
bool build_id_from_notes_file(const char *path, char text[BUILD_ID_TEXT_SIZE]);

/* Whether the text can be one, and so is safe in a path. */
bool build_id_is_valid(const char *text);

/* perf and the kernel cut a long build-ID to 20 bytes, and pad a short one with zeros. */
bool build_id_matches(const char *recorded, const char *of_file);
