/* Those of the Lua that -I names, or else Debian's of 5.4. */
#pragma once

#if __has_include(<lauxlib.h>)
#include <lauxlib.h>
#include <lualib.h>
#else
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#endif
