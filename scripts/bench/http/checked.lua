-- Makes wrk check each reply against a request that is still unanswered. wrk.ts says what the arguments are.

local headers = { ["Content-Type"] = "application/json", ["A2A-Version"] = "1.0" }
local body, holds, prefix, ids, key_pattern
local sent, unanswered = 0, {}
right, wrong, example = 0, 0, ""

function init(args)
  body, holds, prefix = args[1], args[2], args[3]
  ids = { unpack(args, 4) }
  key_pattern = #ids > 0 and '"id":"([^"]+)"' or '"text":"([^"]+)"'
end

function request()
  sent = sent + 1
  local key = #ids > 0 and ids[sent % #ids + 1] or prefix .. sent
  unanswered[key] = (unanswered[key] or 0) + 1
  return wrk.format("POST", nil, headers, (body:gsub("KEY", key)))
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
