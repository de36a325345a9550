-- Makes wrk check each reply against a request that is still unanswered. wrk.ts says what the arguments are.

local headers = { ["Content-Type"] = "application/json", ["A2A-Version"] = "1.0" }
local pieces, holds, prefix, ids, key_pattern
local FIRST_KEY = 100000000 -- Keys are of one length, so that one Content-Length serves.
local sent, unanswered = 0, {}
right, wrong, example = 0, 0, ""

local function key_of(number)
  return #ids > 0 and ids[number % #ids + 1] or prefix .. (FIRST_KEY + number)
end

function init(args)
  holds, prefix = args[2], args[3]
  ids = { unpack(args, 4) }
  key_pattern = #ids > 0 and '"id":"([^"]+)"' or '"text":"([^"]+)"'
  local blank = ("@"):rep(#key_of(0))
  local template = wrk.format("POST", nil, headers, (args[1]:gsub("KEY", blank)))
  pieces = {}
  for piece in template:gmatch("[^@]+") do
    table.insert(pieces, piece)
  end
end

function request()
  sent = sent + 1
  local key = key_of(sent)
  unanswered[key] = (unanswered[key] or 0) + 1
  return table.concat(pieces, key)
end

function response(status, _, reply)
  local key = reply:match(key_pattern)
  local waiting = key and unanswered[key]
  if status == 200 and waiting and reply:find(holds, 1, true) then
    right, unanswered[key] = right + 1, waiting > 1 and waiting - 1 or nil
  else
    wrong, example = wrong + 1, reply
  end
end

local only_thread

function setup(thread)
  only_thread = thread
end

function done(summary)
  local errors = summary.errors
  local failed = only_thread:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(("checked %d %d %d %s"):format(only_thread:get("right"), failed, summary.duration, only_thread:get("example")))
end
