-- Sends one request over and over. In its path and body, @N@ counts up and @K@ goes round the objects.
-- With "chain", each answer is changed and sent back, which makes every update conditional.
local method, path, body, headers, objects, expected, chain
local sent, queue, first, last = 0, {}, 1, 0
wrong = 0
local threads = {}

function setup(thread) table.insert(threads, thread) end

function init(args)
  method, path, expected, objects, chain = args[1], args[2], tonumber(args[3]), tonumber(args[4]), args[5] == "chain"
  headers = { Authorization = "Bearer " .. os.getenv("TOKEN"), Accept = "application/json", ["Content-Type"] = args[6], ["User-Agent"] = "bench" }
  for line in io.lines(args[7]) do table.insert(queue, line) end
  body, last = queue[1], #queue
end

local function filled(text) return (text:gsub("@N@", sent):gsub("@K@", sent % objects)) end

function request()
  sent = sent + 1
  if not chain then return wrk.format(method, filled(path), headers, body and filled(body)) end
  local object = queue[first]
  queue[first], first = nil, first + 1
  return wrk.format(method, path .. object:match('"name":"(.-)"'), headers, (object:gsub('"n":"%d*"', '"n":"' .. sent .. '"', 1)))
end

function response(status, _, answer)
  if status ~= expected or not answer:find('"resourceVersion"', 1, true) then wrong = wrong + 1 end
  if chain then
    last = last + 1
    queue[last] = answer
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format('\n{"requests":%d,"seconds":%f,"p99Ms":%f,"failed":%d}\n', summary.requests, summary.duration / 1e6, latency:percentile(99) / 1000, failed))
end
