-- Loads a fitness script. Returns a function that scores one phenotype, or nil and a message.
--
-- The script's globals live in `shared`, which is all that evolved code sees. The full library
-- stays in the true global table, which only the script and its modules reach.

local script, folder, instructions = ...

local EVOLVED, INSPECTED_FRAMES = "=evolved", 1000
local globals, compile = _G, load
local getinfo, sethook, traceback = debug.getinfo, debug.sethook, debug.traceback
local create, resume, status = coroutine.create, coroutine.resume, coroutine.status
local error, next, rawequal, select, tostring, type = error, next, rawequal, select, tostring, type
local pcall, xpcall, rawset, max, randomseed = pcall, xpcall, rawset, math.max, math.randomseed

local function read_only(library)
  local function refuse() error("attempt to change a library", 2) end
  return setmetatable({}, { __index = library, __newindex = refuse })
end

-- Left out besides files, os and debug: pcall and coroutines, which could catch the limits' errors,
-- and metatables, whose finalisers run outside the limits.
local shared = { math = read_only(math), string = read_only(string), table = read_only(table),
                 utf8 = read_only(utf8) }
for name in ("assert error ipairs next pairs print select tonumber tostring type"):gmatch("%S+") do
  shared[name], globals[name] = globals[name], nil
end

local unloadable, exhausted, generation, cases

function globals.load(text, _, _, environment)
  if environment == nil or rawequal(environment, globals) then environment = shared end
  local program, message = compile(text, EVOLVED, "t", environment)
  unloadable = message
  return program, message
end

package.path = folder .. "/?.lua;" .. package.path
package.loaded.python, globals.python = nil, nil
shared._G, globals._G = shared, nil
setmetatable(globals, { __index = shared, __newindex = shared })

local chunk, message = loadfile(script, "t")
if not chunk then return nil, message end
randomseed(0)
local loaded, returned = pcall(chunk)
if not loaded then return nil, tostring(returned) end
local fitness = shared.fitness or returned
if type(fitness) ~= "function" then return nil, "it must define function fitness(phenotype)." end

-- The globals, and every table that evolved code can reach from them, as the script left them.
local originals, unvisited = {}, { shared }
while #unvisited > 0 do
  local held = table.remove(unvisited)
  if not originals[held] then
    originals[held] = {}
    for key, value in next, held do
      originals[held][key] = value
      if type(value) == "table" then unvisited[#unvisited + 1] = value end
    end
  end
end

local function restore_globals()
  for held, original in next, originals do
    for key in next, held do
      if original[key] == nil then held[key] = nil end
    end
    for key, value in next, original do rawset(held, key, value) end
  end
end

-- From now on every instruction fails, so a pcall in the script cannot keep the program going.
local function exhaust()
  exhausted = true
  sethook(exhaust, "", 1)
  error("out of instructions", 0)
end

local function call(phenotype, seed, hook, events, count)
  restore_globals()
  local thread = create(fitness)
  unloadable, exhausted = nil, false
  randomseed(seed)
  sethook(thread, hook, events, count)
  return thread, resume(thread, phenotype, generation, cases)
end

-- Whether evolved code is on the stack of a failed thread, and whether tail calls may hide it.
local function inspect(thread)
  local hidden = false
  for level = 0, INSPECTED_FRAMES do
    local frame = getinfo(thread, level, "St")
    if not frame then return false, hidden end
    if frame.source == EVOLVED then return true, hidden end
    hidden = hidden or frame.istailcall
  end
  -- Reaching a frame takes time in its depth, so look only at the ends of an overflowed stack.
  return traceback(thread):find("\n\tevolved:", 1, true) ~= nil, hidden
end

-- `return helper(x)` takes its caller off the stack, so run it again and watch the calls.
local function fails_under_evolved_code(phenotype, seed)
  local depth, entered = 0, nil
  local function watch(event)
    if event == "call" then
      depth = depth + 1
    elseif event == "return" then
      local returning = getinfo(2, "f").func
      if returning == pcall or returning == xpcall then
        depth = 1 -- a caught error skips the returns, so count the frames afresh
        while getinfo(depth + 2, "") do depth = depth + 1 end
      end
      depth = depth - 1
      if entered and depth < entered then entered = nil end
      return
    end
    if not entered and getinfo(2, "S").source == EVOLVED then entered = depth end
  end
  call(phenotype, seed, watch, "cr", 0)
  return entered ~= nil
end

-- The numbers that fitness returned, singly or in tables, or nil and the first thing that is none.
local function numbers(...)
  local row = {}
  for place = 1, max(1, select("#", ...)) do
    local value = select(place, ...)
    local several = type(value) == "table" and value or { value }
    for index = 1, max(1, #several) do
      if type(several[index]) ~= "number" then return nil, several[index] end
      row[#row + 1] = several[index]
    end
  end
  return row
end

local function judge(phenotype, seed, thread, ok, result, ...)
  if exhausted then
    return "instructions", "took more than " .. instructions .. " instructions"
  elseif ok and status(thread) ~= "dead" then
    return "broken", "fitness yielded, but must return."
  elseif ok then
    if type(result) == "number" and select("#", ...) == 0 then return "scored", result end
    local row, other = numbers(result, ...)
    if row then return "scored", row end
    local shown = other == nil and "nil" or "a " .. type(other)
    return "broken", "fitness returned " .. shown .. ", not a number."
  elseif result == "not enough memory" then
    return "memory", result
  elseif unloadable then
    return "crash", unloadable
  end
  local evolved, hidden = inspect(thread)
  if evolved or hidden and fails_under_evolved_code(phenotype, seed) then
    return "crash", tostring(result)
  end
  return "broken", tostring(result)
end

return function(phenotype, seed, ...)
  generation, cases = ...
  return judge(phenotype, seed, call(phenotype, seed, exhaust, "", instructions))
end, nil
