/*
 * The layout of CPython's structures by its own headers. It is only compiled to assembly, so any
 * cross compiler serves, and each field becomes a line "@ NAME VALUE" there.
 */
#define Py_BUILD_CORE
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>

#define SINCE(minor) (PY_MINOR_VERSION >= (minor))

#if SINCE(14)
#include <internal/pycore_interpframe_structs.h>
#elif SINCE(11)
#include <internal/pycore_frame.h>
#endif

#define VALUE(name, value) __asm__ volatile("\n@ " #name " %c0" : : "i"(value))
#define FIELD(name, type, member) VALUE(name, offsetof(type, member))

void describe(void);

void describe(void)
{
	FIELD(runtime_interpreters, _PyRuntimeState, interpreters.head);
	FIELD(interpreter_next, PyInterpreterState, next);
	FIELD(thread_next, PyThreadState, next);
	FIELD(thread_handle, PyThreadState, thread_id);
	FIELD(code_first_line, PyCodeObject, co_firstlineno);
	FIELD(code_file, PyCodeObject, co_filename);
	FIELD(object_type, PyObject, ob_type);
	FIELD(object_size, PyVarObject, ob_size);
	FIELD(type_name, PyTypeObject, tp_name);
	FIELD(bytes_data, PyBytesObject, ob_sval);
	FIELD(string_length, PyASCIIObject, length);
	FIELD(string_state, PyASCIIObject, state);
	VALUE(string_ascii_data, sizeof(PyASCIIObject));
	VALUE(string_wide_data, sizeof(PyCompactUnicodeObject));
#if SINCE(10)
	FIELD(code_lines, PyCodeObject, co_linetable);
#else
	FIELD(code_lines, PyCodeObject, co_lnotab);
#endif
#if SINCE(11)
	FIELD(interpreter_threads, PyInterpreterState, threads.head);
	FIELD(thread_tid, PyThreadState, native_thread_id);
	FIELD(frame_previous, _PyInterpreterFrame, previous);
	FIELD(frame_owner, _PyInterpreterFrame, owner);
	FIELD(code_name, PyCodeObject, co_qualname);
	FIELD(code_instructions, PyCodeObject, co_code_adaptive);
#else
	FIELD(interpreter_threads, PyInterpreterState, tstate_head);
	FIELD(thread_frame, PyThreadState, frame);
	FIELD(frame_previous, PyFrameObject, f_back);
	FIELD(frame_code, PyFrameObject, f_code);
	FIELD(frame_instruction, PyFrameObject, f_lasti);
	FIELD(code_name, PyCodeObject, co_name);
	FIELD(frame_locals, PyFrameObject, f_localsplus);
	FIELD(frame_values, PyFrameObject, f_valuestack);
	FIELD(frame_generator, PyFrameObject, f_gen);
	FIELD(generator_name, PyGenObject, gi_qualname);
	FIELD(code_stack_size, PyCodeObject, co_stacksize);
	FIELD(code_argument_count, PyCodeObject, co_argcount);
	FIELD(code_local_count, PyCodeObject, co_nlocals);
	FIELD(code_flags, PyCodeObject, co_flags);
	FIELD(code_cells, PyCodeObject, co_cellvars);
	FIELD(code_cell_arguments, PyCodeObject, co_cell2arg);
	FIELD(function_code, PyFunctionObject, func_code);
	FIELD(function_name, PyFunctionObject, func_qualname);
	FIELD(function_dict, PyFunctionObject, func_dict);
	FIELD(function_closure, PyFunctionObject, func_closure);
	FIELD(type_flags, PyTypeObject, tp_flags);
	FIELD(type_dict, PyTypeObject, tp_dict);
	FIELD(type_bases, PyTypeObject, tp_mro);
	FIELD(dict_keys, PyDictObject, ma_keys);
#endif
#if SINCE(10) && !SINCE(13)
	FIELD(thread_root_cframe, PyThreadState, root_cframe);
#endif
#if SINCE(13)
	FIELD(thread_frame, PyThreadState, current_frame);
	FIELD(frame_code, _PyInterpreterFrame, f_executable);
	FIELD(frame_instruction, _PyInterpreterFrame, instr_ptr);
#elif SINCE(11)
	FIELD(thread_cframe, PyThreadState, cframe);
	FIELD(thread_top, PyThreadState, datastack_top);
	FIELD(thread_limit, PyThreadState, datastack_limit);
	FIELD(cframe_frame, _PyCFrame, current_frame);
	FIELD(cframe_previous, _PyCFrame, previous);
	FIELD(frame_code, _PyInterpreterFrame, f_code);
	FIELD(frame_instruction, _PyInterpreterFrame, prev_instr);
#elif SINCE(10)
	FIELD(thread_cframe, PyThreadState, cframe);
	FIELD(cframe_previous, CFrame, previous);
#endif
}
