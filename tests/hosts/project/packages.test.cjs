const { generateKeyPairSync, createHmac } = require("node:crypto");
const { A2AError, Client, SigningKey, signCard, textOf } = require("bindings");
const { GreeterAgent } = require("bindings/greeter/server");
const { listen } = require("bindings/node");
const { Agent, defaultCard, jwtVerifier } = require("bindings/server");
const { GreeterClient } = require("greeter-a2a");

test("a client package calls a typed agent, in process and over a socket", async () => {
  const agent = new GreeterAgent({ greet: ({ names }) => ({ greeted: names.length }) });
  const listener = await listen(agent, { port: 0 });
  try {
    for (const target of [agent, listener.url]) {
      const greeter = await GreeterClient.connect(target);
      expect(await greeter.greet({ names: ["Ann"] })).toEqual({ greeted: 1 });
      await expect(greeter.client.getTask({ id: "none" })).rejects.toBeInstanceOf(A2AError);
    }
  } finally {
    await listener.close();
  }
});

test("a plain agent answers", async () => {
  const agent = new Agent("hello", (message) => `Hello, ${textOf(message)}`);
  const client = await Client.connect(agent);
  expect(textOf(await client.send("Ann"))).toBe("Hello, Ann");
  await agent.drain();
});

test("tokens and signatures work, though their libraries are ES modules", async () => {
  const secret = "s".repeat(32);
  const claims = { iss: "sso", aud: "hello", sub: "ann", exp: Date.now() / 1000 + 60 };
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = [{ alg: "HS256" }, claims].map(encode).join(".");
  const value = `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
  const verify = jwtVerifier({ issuer: "sso", audience: "hello", secret });
  expect(await verify({ value }, console)).toMatchObject({ subject: "ann" });

  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const card = await signCard(defaultCard("hello"), await SigningKey.fromPem(pem, "one"));
  expect(card.signatures).toHaveLength(1);
});
