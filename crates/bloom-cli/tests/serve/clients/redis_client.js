// Uses node-redis. Arguments: the ports of an open server and of one with TLS and a password.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { createClient, RESP_TYPES } = require("redis");

async function main(openPort, securePort) {
  const client = await createClient({ url: `redis://127.0.0.1:${openPort}` }).connect();
  assert.equal(await client.bf.reserve("users", 0.0001, 1000, { EXPANSION: 4 }), "OK");
  await assert.rejects(client.bf.reserve("users", 0.01, 10), /item exists/);
  assert.equal(await client.bf.add("users", "alice"), true);
  assert.deepEqual(await client.bf.mAdd("users", ["alice", "bob"]), [false, true]);
  assert.deepEqual(await client.bf.mExists("users", ["bob", "carol"]), [true, false]);
  assert.deepEqual(await client.bf.insert("other", ["a"], { CAPACITY: 5, NONSCALING: true }), [true]);
  assert.equal(await client.bf.card("users"), 2);
  assert.equal((await client.bf.info("users"))["Expansion rate"], 4);

  const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
  for (let dump = { iterator: 0 }; (dump = await binary.bf.scanDump("users", dump.iterator)).iterator; ) {
    await client.bf.loadChunk("copy", dump.iterator, dump.chunk);
  }
  assert.equal(await client.bf.exists("copy", "alice"), true);

  const transaction = client.multi().bf.add("users", "dave").rename("users", "people").ttl("people");
  assert.deepEqual(await transaction.exec(), [true, "OK", -1]);
  assert.deepEqual((await client.keys("*")).sort(), ["copy", "other", "people"]);
  assert.deepEqual(await client.multi().bf.add("people", "erin").pExpire("people", 1e9).exec(), [true, 1]);
  await client.close();

  const url = `rediss://:hunter2@127.0.0.1:${securePort}`;
  const secure = await createClient({ url, socket: { ca: readFileSync("cert.pem") } }).connect();
  assert.equal(await secure.bf.add("secrets", "alice"), true);
  await secure.close();
}

main(...process.argv.slice(2));
