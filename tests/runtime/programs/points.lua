-- points.lua ROUNDS [CALLS [SECONDS]]: runs through known points, and writes Lua's own view of them to "truth".
-- Each point is a new function with a name, file and line of its own. It is collected soon after,
-- so that the next one gets the same addresses. lua_host.c adds the table `host`.
local truth = assert(io.open("truth", "w"))
local load, is_5_1 = loadstring or load, _VERSION == "Lua 5.1"
local resumers, count = {}, 0

local function loaded_name(func)
	for module, fields in pairs(package.loaded) do
		for key, value in pairs(type(fields) == "table" and fields or {}) do
			if value == func then return module == "_G" and key or module .. "." .. key end
		end
	end
end

local function name_of(info)
	local name = loaded_name(info.func) or info.what == "main" and "main chunk"
	if name then return name end
	if info.namewhat == "metamethod" then return "__" .. info.name:gsub("^__", "") end
	if info.name == "(for generator)" then return "for iterator" end
	if info.name and info.name ~= "?" then return info.name end
	return info.what ~= "C" and info.short_src:match("[^/]*$") .. ":" .. info.linedefined
end

local function tell(info)
	local name = info.what ~= "tail" and name_of(info)
	local file = info.what == "C" and "[C]" or info.source:sub(2)
	if name then truth:write("\t", name, "\t", file, "\t", math.max(info.currentline, 0), "\n") end
end

-- Lua 5.1 cannot look at the main thread from another, so each resumer notes its own stack.
local function stack_from(level)
	local infos = {}
	while debug.getinfo(level + 1, "l") do
		infos[#infos + 1], level = debug.getinfo(level + 1), level + 1
	end
	return infos
end

local function resume(thread)
	local infos = stack_from(1)
	table.insert(infos, 1, { what = "C", func = coroutine.resume, currentline = 0 })
	resumers[#resumers + 1], infos[2].currentline = infos, infos[2].currentline + 3
	assert(coroutine.resume(thread))
	resumers[#resumers] = nil
end

function burn(kind)
	truth:write(kind, "\n")
	for _, info in ipairs(stack_from(2)) do tell(info) end
	for i = #resumers, 1, -1 do
		for _, info in ipairs(resumers[i]) do tell(info) end
	end
	local finish = os.clock() + (arg[3] or 0.003)
	while os.clock() < finish do
		for i = 1, 500 do local _ = { i } end
	end
end

local function point(kind)
	count = count + 1
	local source = ("\n"):rep(count % 7) .. "local function NAME(kind) burn(kind) end NAME(...)"
	assert(load(source:gsub("NAME", ("point_%04d"):format(count)), ("@file %04d"):format(count)))(kind)
	if count % 3 == 0 then collectgarbage() end
end

local kinds, object = {}, {}
function object:method() point("method") end
function global_function(...) point("vararg") end
package.loaded.module = { exported = function() point("module") end }

function kinds.method() object:method() end
function kinds.vararg() global_function(1, 2, 3) end
function kinds.module() local alias = package.loaded.module.exported; alias() end
function kinds.either() (object.none or function() point("either") end)() end
function kinds.pcall() assert(pcall(pcall, function() point("pcall") end)) end
function kinds.handler() xpcall(function() error() end, function() point("handler") end) end
function kinds.gsub() ("a"):gsub(".", function() point("gsub") end) end
function kinds.sort() table.sort({ 1, 2 }, function(a, b) point("sort") return a < b end) end
function kinds.iterator() for _ in function() point("iterator") end do end end

function kinds.tail()
	local function last() point("tail") end
	local function first() return last() end
	first()
end

function kinds.closure()
	local function run(callback) callback() end
	run(function() point(kinds and "closure") end)
end

function kinds.recursion()
	local function descend(depth)
		if depth == 0 then point("recursion") else descend(depth - 1) end
	end
	descend(100)
end

function kinds.metamethods()
	local proxy = setmetatable({}, {
		__index = function() point("index") end,
		__add = function() point("add") end,
		__concat = function() point("concat") end,
		__lt = function() point("lt") end,
	})
	local _ = { proxy.x, proxy + 1, proxy .. "", proxy < proxy }
end

function kinds.coroutines()
	local inner = coroutine.create(function() point("nested") end)
	local outer = coroutine.create(function()
		local function body()
			point("coroutine")
			coroutine.yield()
			kinds.sort()
			point("resumed")
			resume(inner)
		end
		if is_5_1 then body() else assert(pcall(body)) end
	end)
	resume(outer)
	resume(outer)
end

function kinds.long()
	local source = "local point = ... local function far() point('long') end local x = 0\n"
	assert(load(source .. ("x = x + 1\n"):rep(300) .. ("\n"):rep(300) .. "far()", "@long"))(point)
end

function kinds.host()
	if host then host.call(function() point("host") end) end
end

-- Calls so short that many samples fall between two of them. check_lua.py knows who calls whom.
function leaf_a() return leaf_b end
function leaf_b(...) return leaf_a, ... end
function via_a() leaf_a() end
function via_b() leaf_b(1, 2) end
function via_tail() return leaf_b() end
function via_yield() while true do via_a() coroutine.yield() end end
function via_error() error() end
function churn()
	local thread, proxy = coroutine.create(via_yield), setmetatable({}, { __index = via_b })
	for _ = 1, tonumber(arg[2] or 20000) do
		via_a() via_b() via_tail() pcall(via_a) pcall(via_error) coroutine.resume(thread)
		local _ = proxy.x
	end
end

-- cgrec looks for new names in package.loaded only now and then.
function settle() while os.clock() < 30 * (arg[3] or 0.003) do for _ = 1, 10000 do end end end

settle()
for _ = 1, tonumber(arg[1]) do
	for _, kind in pairs(kinds) do kind() end
	churn()
end
truth:close()
