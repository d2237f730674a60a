"""Vault, through hvac."""

from collections.abc import Iterator

import hvac
from tfwasm import GONE, Context, Ephemeral, Error, Gone, Plugin, Resource, Session, computed, field


def vault(cx: Context) -> hvac.Client:
    return hvac.Client(str(cx.endpoint).removesuffix("/v1"))


class Secret(Resource):
    name: str = field(key=True, replace=True)
    value: str
    token: str | None = field(default=None, write_only=True)

    def create(self, cx: Context) -> "Secret":
        secret = {"value": self.value, "token": self.token}
        vault(cx).secrets.kv.v1.create_or_update_secret(self.name, secret, method="PUT")
        return self

    def read(self, cx: Context) -> "Secret | Gone":
        try:
            return Secret(name=self.name, value=vault(cx).secrets.kv.v1.read_secret(self.name)["data"]["value"])
        except hvac.exceptions.InvalidPath:
            return GONE

    def delete(self, cx: Context) -> None:
        vault(cx).secrets.kv.v1.delete_secret(self.name)

    @classmethod
    def list_objects(cls, query: None, cx: Context) -> Iterator["Secret"]:
        for name in vault(cx).secrets.kv.v1.list_secrets("")["data"]["keys"]:
            if found := Secret(name=name, value="").read(cx):
                yield found


class Token(Ephemeral):
    value: str = computed(sensitive=True)

    def open(self, cx: Context) -> "Token":
        auth = vault(cx).auth.token.create(ttl="5m")["auth"]
        cx.remember(auth["accessor"])
        return Token(value=auth["client_token"])

    @classmethod
    def close(cls, cx: Context) -> None:
        vault(cx).auth.token.revoke_accessor(cx.recall(str))


def log_in(cx: Context) -> Session:
    username, password = cx.stand_in("auth.username"), cx.stand_in("auth.password")
    if not username or not password:
        raise Error("a username and a password are needed")
    auth = vault(cx).auth.userpass.login(username, password)["auth"]
    return Session(headers={"X-Vault-Token": auth["client_token"]}, expires_in=auth["lease_duration"])


plugin = Plugin(
    "vault",
    version="1.0.0",
    witness="auth/token/lookup-self",
    login=log_in,
    stand_ins=["auth.username", "auth.password"],
    resources=[Secret],
    ephemeral_resources=[Token],
)
