/*
 * lua_host SCRIPT [ARGUMENT]...: a program with Lua in it. Afterwards it calls the script's
 * on_event() in the ways that hosts do: with no protection, as a coroutine, and on another thread.
 */
#include "lua_headers.h"

#include <pthread.h>
#include <stdio.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sink;

KEPT static int host_work(lua_State *lua)
{
	for (long left = (long)luaL_checkinteger(lua, 1); left; left--)
		sink++;
	return 0;
}

KEPT static void host_dispatch(lua_State *lua)
{
	lua_call(lua, 0, 0);
	sink++;
}

KEPT static int host_call(lua_State *lua)
{
	host_dispatch(lua);
	return 0;
}

KEPT static void *call_unprotected(void *lua)
{
	lua_getglobal((lua_State *)lua, "on_event");
	lua_call(lua, 0, 0);
	return NULL;
}

KEPT static void *call_on_thread(void *lua)
{
	lua_getglobal((lua_State *)lua, "on_event");
	lua_pcall(lua, 0, 0, 0);
	return NULL;
}

KEPT static void call_as_coroutine(lua_State *lua)
{
	lua_State *coroutine = lua_newthread(lua);

	lua_getglobal(coroutine, "on_event");
#if LUA_VERSION_NUM == 501
	lua_resume(coroutine, 0);
#elif LUA_VERSION_NUM == 503
	lua_resume(coroutine, lua, 0);
#else
	lua_resume(coroutine, lua, 0, &(int){ 0 });
#endif
	sink++;
}

int main(int count, char **arguments)
{
	lua_State *lua = luaL_newstate();
	pthread_t thread;

	luaL_openlibs(lua);
	lua_newtable(lua);
	lua_pushcfunction(lua, host_work);
	lua_setfield(lua, -2, "work");
	lua_pushcfunction(lua, host_call);
	lua_setfield(lua, -2, "call");
	lua_setglobal(lua, "host");
	lua_newtable(lua);
	for (int i = 2; i < count; i++) {
		lua_pushstring(lua, arguments[i]);
		lua_rawseti(lua, -2, i - 1);
	}
	lua_setglobal(lua, "arg");
	if (luaL_dofile(lua, arguments[1])) {
		fprintf(stderr, "%s\n", lua_tostring(lua, -1));
		return 1;
	}
	lua_getglobal(lua, "on_event");
	if (lua_isnil(lua, -1))
		return 0;
	call_unprotected(lua);
	call_as_coroutine(lua);
	return pthread_create(&thread, NULL, call_on_thread, lua) || pthread_join(thread, NULL);
}
