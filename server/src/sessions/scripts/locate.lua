-- Finds who has a session, by either of its ids, and takes it over if nobody alive does.
local me, address, lifetime, id, presumed_dead, wants_record = unpack(ARGV)
id = redis.call("GET", "farglobe:alias:" .. id) or id
local key = "farglobe:session:" .. id
local owner, alias = unpack(redis.call("HMGET", key, "owner", "alias"))
if not owner then return { "unknown", "", "" } end
if owner == "" then return { "deleted", "", "" } end

if owner ~= me then
  local found = redis.call("GET", "farglobe:replica:" .. owner)
  -- An owner at this replica's own address is the one that it replaced.
  if found and found ~= address and owner ~= presumed_dead then return { "elsewhere", owner, found } end
end
-- Each copy that a replica makes of the record has an epoch of its own, and counts its versions anew.
if owner ~= me or wants_record == "1" then
  redis.call("HSET", key, "owner", me, "version", 0)
  redis.call("HINCRBY", key, "epoch", 1)
end
redis.call("EXPIRE", key, lifetime)
redis.call("EXPIRE", "farglobe:alias:" .. alias, lifetime)
local lines = {}
if wants_record == "1" then
  lines[1] = redis.call("HGET", key, "record") or ""
  for i = 1, tonumber(redis.call("HGET", key, "pieces") or 0) do lines[i + 1] = redis.call("HGET", key, "objects:" .. i) end
end
return { "here", redis.call("HGET", key, "epoch"), table.concat(lines, "\n") }
