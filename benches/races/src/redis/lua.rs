//! The usual way to keep a Bloom filter in Redis, at its best: the client works out the offsets, a
//! cached script takes a whole batch, and a lookup stops at the first clear bit.

use anyhow::Result;
use bloom_core::BloomFilter;
use bloom_xxhash::Xxh3;
use redis::Connection;
use redis_testbed::Server;

const KEY: &str = "classic";

const INSERT: &str = "
    local call, key, hashes, answers = redis.call, KEYS[1], tonumber(ARGV[1]), {}
    for first = 2, #ARGV, hashes do
      local new = 0
      for i = first, first + hashes - 1 do
        if call('SETBIT', key, ARGV[i], '1') == 0 then new = 1 end
      end
      answers[#answers + 1] = new
    end
    return answers";

const LOOKUP: &str = "
    local call, key, hashes, answers = redis.call, KEYS[1], tonumber(ARGV[1]), {}
    for first = 2, #ARGV, hashes do
      local present = 1
      for i = first, first + hashes - 1 do
        if call('GETBIT', key, ARGV[i]) == 0 then present = 0 break end
      end
      answers[#answers + 1] = present
    end
    return answers";

pub(crate) struct LuaFilter {
    connection: Connection,
    /// A classic filter: the starting bits, and the offsets of each key.
    local: BloomFilter<Xxh3>,
    insert: String,
    lookup: String,
}

impl LuaFilter {
    pub(crate) fn upload(server: &Server, local: BloomFilter<Xxh3>) -> Self {
        let bits: Vec<_> = local.bits().iter().map(|b| b.reverse_bits()).collect();
        server.run::<()>(("SET", KEY, bits));
        Self {
            connection: server.connect(),
            local,
            insert: server.run(("SCRIPT", "LOAD", INSERT)),
            lookup: server.run(("SCRIPT", "LOAD", LOOKUP)),
        }
    }

    pub(crate) fn insert_many_new(&mut self, keys: &[u64], was_new: &mut [bool]) -> Result<()> {
        self.call(self.insert.clone(), keys, was_new)
    }

    pub(crate) fn contains_many(&mut self, keys: &[u64], answers: &mut [bool]) -> Result<()> {
        self.call(self.lookup.clone(), keys, answers)
    }

    fn call(&mut self, script: String, keys: &[u64], answers: &mut [bool]) -> Result<()> {
        let shape = self.local.shape();
        let mut command = redis::cmd("EVALSHA");
        command.arg((script, 1, KEY, shape.hash_count()));
        for key in keys {
            for bit in shape.bits_of(self.local.digester().digest(key)) {
                command.arg(bit);
            }
        }
        answers.copy_from_slice(&command.query::<Vec<bool>>(&mut self.connection)?);
        Ok(())
    }
}
