// Uses Apache's Node library, in the folder of the generated code. Argument: a TLS server's port.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const thrift = require("thrift");
const service = require(`${process.cwd()}/BloomFilterService`);

async function main(port) {
  const connection = thrift.createSSLConnection("127.0.0.1", port, {
    protocol: thrift.TBinaryProtocol,
    transport: thrift.TFramedTransport,
    ca: readFileSync("cert.pem"),
  });
  const seen = thrift.createClient(service, connection);
  assert.equal(await seen.addString("alice"), true);
  assert.deepEqual(await seen.addStrings(["alice", "bob"]), [false, true]);
  assert.deepEqual(await seen.containsStrings(["bob", "carol"]), [true, false]);
  connection.end();
}

main(Number(process.argv[2]));
