/* A recorder claims a name by locking one byte of its folder. */
#pragma once

#include "base/lock.h"

#include <string.h>
#include <zlib.h>

/* The byte of a folder that stands for a name in it: the name's CRC, which every build agrees on.
 */
static inline off_t lock_byte_of_name(const char *name)
{
	return (off_t)(crc32(0, (const Bytef *)name, (uInt)strlen(name)) >> 1);
}
