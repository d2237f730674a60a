/** Vault, through axios. */

import axios from "axios";
import { type Context, ephemeralResource, Failure, GONE, plugin, resource, t } from "./tfwasm/index.ts";

const Secret = t.object({
  name: t.string().key().replace(),
  value: t.string(),
  token: t.string().optional().writeOnly(),
});

const url = (name: string) => `secret/${encodeURIComponent(name)}`;

async function find(name: string) {
  const { status, data } = await axios.get(url(name), { validateStatus: (status) => [200, 404].includes(status) });
  return status === 404 ? GONE : { name, value: data.data.value, token: null };
}

const secret = resource(Secret, {
  async create(plan) {
    await axios.put(url(plan.name), { value: plan.value, token: plan.token });
    return plan;
  },
  read: ({ name }) => find(name),
  delete: ({ name }) => axios.delete(url(name)),
  async *list() {
    const { data } = await axios.get("secret/", { params: { list: true } });
    for (const name of data.data.keys) {
      const found = await find(name);
      if (found !== GONE) yield found;
    }
  },
});

const token = ephemeralResource(t.object({ value: t.string().computed().sensitive() }), {
  async open(_, cx) {
    const { data } = await axios.post("auth/token/create", { ttl: "5m" });
    cx.privateText = data.auth.accessor;
    return { value: data.auth.client_token };
  },
  close: (cx) => axios.post("auth/token/revoke-accessor", { accessor: cx.privateText }),
});

async function login(cx: Context) {
  const [username, password] = [cx.standIn("auth.username"), cx.standIn("auth.password")];
  if (!username || !password) throw new Failure("a username and a password are needed");
  const { data } = await axios.post(`${cx.endpoint}/auth/userpass/login/${username}`, { password }, { timeout: 30_000 });
  return { headers: { "X-Vault-Token": data.auth.client_token }, expiresInSeconds: data.auth.lease_duration };
}

export default plugin({
  name: "vault",
  version: "1.0.0",
  witness: "auth/token/lookup-self",
  login,
  standIns: ["auth.username", "auth.password"],
  resources: { secret },
  ephemeralResources: { token },
});
