/* A Node-API addon with one function, which works and then calls its argument back. */
#include <stddef.h>

typedef void *handle;

int napi_get_cb_info(handle env, handle info, size_t *count, handle *arguments, handle *self,
		     void **data);
int napi_call_function(handle env, handle self, handle function, size_t count,
		       const handle *arguments, handle *result);
int napi_create_function(handle env, const char *name, size_t length,
			 handle (*function)(handle, handle), void *data, handle *result);
handle napi_register_module_v1(handle env, handle exports);

static __attribute__((noinline)) void addon_work(void)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
}

static handle addon_call(handle env, handle info)
{
	handle callback, self, result = NULL;
	size_t count = 1;

	napi_get_cb_info(env, info, &count, &callback, &self, NULL);
	addon_work();
	napi_call_function(env, self, callback, 0, NULL, &result);
	return result;
}

handle napi_register_module_v1(handle env, handle exports)
{
	napi_create_function(env, "", 0, addon_call, NULL, &exports);
	return exports;
}
