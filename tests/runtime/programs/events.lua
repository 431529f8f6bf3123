-- For lua_host.c: Lua calls C, which calls Lua, which calls C.
function callback() host.work(100000) end
function on_event()
	local finish = os.clock() + tonumber(arg[1])
	while os.clock() < finish do host.call(callback) end
end

-- cgrec holds no thread until it has recognised the program.
while os.clock() < tonumber(arg[1]) do host.work(100000) end
