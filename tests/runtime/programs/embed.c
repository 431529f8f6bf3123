/* A program that embeds Python, which calls back into it. */
#include <Python.h>

#include <time.h>

__attribute__((noinline)) static PyObject *host_work(PyObject *self, PyObject *arguments)
{
	(void)self;
	(void)arguments;
	while (clock() < CLOCKS_PER_SEC / 3)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	Py_RETURN_NONE;
}

int main(void)
{
	static PyMethodDef method = { "host_work", host_work, METH_NOARGS };

	Py_Initialize();
	PyModule_AddObject(PyImport_AddModule("__main__"), "host_work",
			   PyCFunction_New(&method, NULL));
	/* This can give the program its own copy of the type. */
	if (Py_TYPE(PyUnicode_FromString("text")) != &PyUnicode_Type)
		return 1;
	return PyRun_SimpleString("def script(): host_work()\nscript()");
}
