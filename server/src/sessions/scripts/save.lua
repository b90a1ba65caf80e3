-- Writes a session, unless a later copy of it has been made. An empty record deletes it, and leaves a mark that it was.
-- Gives 0 if it is refused, 2 if the store had no such session, and otherwise 1.
local me, _, lifetime, id, alias, epoch, version, record = unpack(ARGV)
local key = "farglobe:session:" .. id
local owner, current, saved = unpack(redis.call("HMGET", key, "owner", "epoch", "version"))
if owner == "" and record == "" then return 1 end
if owner and (owner ~= me or current ~= epoch) then return 0 end

if record == "" then
  redis.call("UNLINK", key)
  redis.call("HSET", key, "owner", "", "record", "")
elseif tonumber(version) >= tonumber(saved or 0) then
  redis.call("HSET", key, "owner", me, "alias", alias, "epoch", epoch, "version", version, "record", record)
end
redis.call("EXPIRE", key, lifetime)
redis.call("SET", "farglobe:alias:" .. alias, id, "EX", lifetime)
return owner and 1 or 2
