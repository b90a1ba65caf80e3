-- Renews a replica's lease and the sessions that are being watched. Gives those that it no longer has.
local me, address, lifetime, lease = unpack(ARGV, 1, 4)
if lease == "0" then
  redis.call("DEL", "farglobe:replica:" .. me)
else
  redis.call("SET", "farglobe:replica:" .. me, address, "PX", lease)
end

local lost = {}
for i = 5, #ARGV do
  local key = "farglobe:session:" .. ARGV[i]
  local owner, alias = unpack(redis.call("HMGET", key, "owner", "alias"))
  if owner == me then
    redis.call("EXPIRE", key, lifetime)
    redis.call("EXPIRE", "farglobe:alias:" .. alias, lifetime)
  elseif owner then
    table.insert(lost, ARGV[i])
  end
end
return lost
