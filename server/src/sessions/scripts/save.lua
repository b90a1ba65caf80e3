-- Writes a session, unless a later copy of it has been made. An empty record deletes it, and leaves a mark that it was.
-- Gives 0 if it is refused, 2 if the store had no such session, 3 if it lacks the objects that `piece` follows,
-- and otherwise 1.
local me, _, lifetime, id, alias, epoch, version, record, base, mark, piece = unpack(ARGV)
local key = "farglobe:session:" .. id
local owner, current, saved, marked, pieces = unpack(redis.call("HMGET", key, "owner", "epoch", "version", "mark", "pieces"))
if owner == "" and record == "" then return 1 end
if owner and (owner ~= me or current ~= epoch) then return 0 end

if record == "" then
  redis.call("UNLINK", key)
  redis.call("HSET", key, "owner", "", "record", "")
elseif tonumber(version) >= tonumber(saved or 0) then
  if mark ~= marked then
    if base ~= "" and base ~= marked then return 3 end
    pieces = tonumber(pieces or 0)
    if base == "" then
      for i = 1, pieces do redis.call("HDEL", key, "objects:" .. i) end
      pieces = 0
    end
    redis.call("HSET", key, "objects:" .. (pieces + 1), piece, "pieces", pieces + 1, "mark", mark)
  end
  redis.call("HSET", key, "owner", me, "alias", alias, "epoch", epoch, "version", version, "record", record)
end
redis.call("EXPIRE", key, lifetime)
redis.call("SET", "farglobe:alias:" .. alias, id, "EX", lifetime)
return owner and 1 or 2
