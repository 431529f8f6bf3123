/* PLT entries, as the linkers of arm64 and 32-bit ARM write them. */
#pragma once

#include "base/cursor.h"

/* Each consumes an entry that lies at `address`, and gives the GOT slot that it jumps through. */
bool a64_read_stub(struct cursor *code, uint64_t address, uint64_t *slot);
bool a32_read_stub(struct cursor *code, uint64_t address, uint64_t *slot);
