-- Reads and writes a session's uploads, unless a later copy of the session has been made. Gives nil if one has.
local me, _, _, id, epoch, action, first, second = unpack(ARGV)
local key = "farglobe:session:" .. id
local owner, current = unpack(redis.call("HMGET", key, "owner", "epoch"))
if not owner then return redis.error_reply("ERR it has lost the session") end
if owner ~= me or current ~= epoch then return false end

local function upload_of(entry) return string.match(entry, "^[^:]+") end

if action == "read" then
  return { redis.call("HGET", key, "part:" .. first) or "" }
elseif action == "write" then
  redis.call("HSET", key, "part:" .. first, second)
elseif action == "name" then
  -- The path `first` now means the entry `second`, or nothing.
  local old = redis.call("HGET", key, "file:" .. first)
  if second == "" then redis.call("HDEL", key, "file:" .. first) else redis.call("HSET", key, "file:" .. first, second) end
  if old and old ~= second then
    local part = 0
    while redis.call("HDEL", key, "part:" .. upload_of(old) .. ":" .. part) == 1 do part = part + 1 end
  end
elseif action == "list" then
  -- Gives paths and entries in turn, and drops the parts of uploads that were cut off.
  local fields, listed, is_named = redis.call("HKEYS", key), {}, {}
  for _, field in ipairs(fields) do
    if string.sub(field, 1, 5) == "file:" then
      local entry = redis.call("HGET", key, field)
      is_named[upload_of(entry)] = true
      table.insert(listed, string.sub(field, 6))
      table.insert(listed, entry)
    end
  end
  for _, field in ipairs(fields) do
    local upload = string.match(field, "^part:([^:]+)")
    if upload and not is_named[upload] then redis.call("HDEL", key, field) end
  end
  return listed
end
return {}
