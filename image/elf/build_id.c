#include "image/elf/build_id.h"

#include "base/file.h"
#include "base/text.h"

#include <elf.h>

enum {
	PERF_BUILD_ID_LENGTH = 40,
	NOTES_SIZE_LIMIT = 64 * 1024,
};

bool build_id_from_bytes(struct cursor bytes, char text[BUILD_ID_TEXT_SIZE])
{
	CLEANUP(buffer_fini) struct buffer hex = { 0 };

	if (cursor_left(&bytes) < 2 || cursor_left(&bytes) > BUILD_ID_SIZE_LIMIT)
		return false;
	text_append_hex(&hex, bytes.at, cursor_left(&bytes));
	memcpy(text, buffer_text(&hex), hex.size + 1);
	return true;
}

static struct cursor take_padded(struct cursor *notes, uint32_t size)
{
	const struct cursor part = cursor_take(notes, size);

	cursor_skip(notes, MIN(-size % 4, cursor_left(notes)));
	return part;
}

bool build_id_from_notes(struct cursor notes, char text[BUILD_ID_TEXT_SIZE])
{
	while (cursor_left(&notes)) {
		const uint32_t name_size = cursor_u32(&notes);
		const uint32_t size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		struct cursor name = take_padded(&notes, name_size);
		const struct cursor content = take_padded(&notes, size);

		if (type == NT_GNU_BUILD_ID && text_equal(cursor_string(&name), ELF_NOTE_GNU))
			return build_id_from_bytes(content, text);
	}
	return false;
}

bool build_id_from_notes_file(const char *path, char text[BUILD_ID_TEXT_SIZE])
{
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	struct error ignored;

	if (!file_read_all(path, NOTES_SIZE_LIMIT, &bytes, &ignored))
		return false;
	struct cursor notes = cursor_over(bytes.bytes, bytes.size);

	notes.big_endian = BYTE_ORDER == BIG_ENDIAN;
	return build_id_from_notes(notes, text);
}

bool build_id_is_valid(const char *text)
{
	const size_t length = strspn(text, "0123456789abcdef");

	return !text[length] && length >= 4 && length < BUILD_ID_TEXT_SIZE;
}

bool build_id_matches(const char *recorded, const char *of_file)
{
	const size_t length = strlen(of_file);

	if (!length || strlen(recorded) != PERF_BUILD_ID_LENGTH)
		return length && text_equal(recorded, of_file);
	const size_t common = MIN(length, PERF_BUILD_ID_LENGTH);

	return strncmp(recorded, of_file, common) == 0 &&
	       !recorded[common + strspn(recorded + common, "0")];
}
