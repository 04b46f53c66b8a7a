-- For wrk: posts a file, with a new message id each time, and counts the completed tasks.
-- Arguments: the file, the A2A version, and eight hex digits that no other run has used.

local head, tail, prefix, state
local sent = 0
completed, others = 0, 0

function init(arguments)
  local body = io.open(arguments[1]):read("*a"):gsub("%$UUID", ("$"):rep(36))
  local headers = { ["Content-Type"] = "application/json", ["A2A-Version"] = arguments[2] }
  head, tail = wrk.format("POST", nil, headers, body):match("^(.-)%$+(.*)$")
  prefix = arguments[3] .. "-0000-4000-8000-"
  state = arguments[2] == "0.3" and '"completed"' or '"TASK_STATE_COMPLETED"'
end

function request()
  sent = sent + 1
  return head .. prefix .. ("%012x"):format(sent) .. tail
end

function response(status, _, body)
  if status == 200 and body:find(state, 1, true) and body:find('"artifacts"', 1, true) then
    completed = completed + 1
  else
    others, sample = others + 1, body:sub(1, 300)
  end
end

local worker

function setup(thread)
  worker = thread
end

function done(summary)
  local seconds = summary.duration / 1e6
  print("result", worker:get("completed"), worker:get("others"), seconds, worker:get("sample"))
end
