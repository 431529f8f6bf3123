#include "base/text.h"

#include <iconv.h>
#include <wchar.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* mbrtowc() would need a locale, which a board lacks. This pair is built into the C library. */
size_t text_decode_utf8(const char *text, uint32_t *code_point)
{
	enum {
		CHARACTER_SIZE_LIMIT = 4,
		LAST_CODE_POINT = 0x10ffff,
	};

	*code_point = (uint8_t)*text;
	if (*code_point < 0x80)
		return *text != 0;

	iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
	wchar_t character = 0;
	char *from = (char *)text, *to = (char *)&character;
	size_t left = strnlen(text, CHARACTER_SIZE_LIMIT), room = sizeof character;

	if ((intptr_t)converter == -1)
		return 0;
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	*code_point = (uint32_t)character;
	return *code_point <= LAST_CODE_POINT ? (size_t)(from - text) : 0;
}

size_t text_count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

bool text_is_control(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
	       (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

void text_append_character(struct buffer *out, uint32_t character)
{
	if (!character || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
		character = 0xfffd;

	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	buffer_append_byte(out, (uint8_t)(leads[more] | character >> 6 * more));
	while (more--)
		buffer_append_byte(out, (uint8_t)(0x80 | (character >> 6 * more & 0x3f)));
}

void text_append_printable(struct buffer *out, const char *text)
{
	while (*text) {
		const char *plain = text;
		uint32_t code_point;

		while (*text >= ' ' && *text <= '~')
			text++;
		buffer_append(out, plain, (size_t)(text - plain));

		size_t length = text_decode_utf8(text, &code_point);

		if (length && !text_is_control(code_point)) {
			buffer_append(out, text, length);
			text += length;
		} else if (*text) {
			buffer_printf(out, "\\x%02x", (uint8_t)*text++);
		}
	}
}

void text_append_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		buffer_append_text(out, word);
		return;
	}
	buffer_append_byte(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			buffer_append_text(out, "'\\''");
		else
			buffer_append_byte(out, (uint8_t)*word);
	buffer_append_byte(out, '\'');
}

void text_append_hex(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const uint8_t digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		buffer_append_byte(out, digits[bytes[i] >> 4]);
		buffer_append_byte(out, digits[bytes[i] & 15]);
	}
}
