//! Keeps notes in a real Vault, after a login whose password it never sees.

use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Note {
    #[tf(key, replace)]
    folder: String,
    #[tf(key, replace)]
    name: String,
}

impl Resource for Note {
    type Key = (String, String);

    fn create(self, cx: &Context) -> Result<Self> {
        cx.put(["secret", &self.folder, &self.name]).json(&self).run()?;
        Ok(self)
    }

    fn read((folder, name): &(String, String), cx: &Context) -> Result<Option<Self>> {
        cx.get(["secret", folder, name]).reply_at("data").fetch_optional()
    }

    fn delete((folder, name): &(String, String), cx: &Context) -> Result<()> {
        cx.delete(["secret", folder, name]).run_if_exists()
    }
}

fn log_in(cx: &Context) -> Result<Session> {
    let (Some(username), Some(password)) = (cx.stand_in("auth.username"), cx.stand_in("auth.password")) else {
        bail!("a username and a password are needed");
    };
    let request = cx.post(["auth", "userpass", "login", &username]).json(&json!({"password": password}));
    let auth: Json = request.idempotent().reply_at("auth").fetch()?;
    Ok(Session::new().header("X-Vault-Token", auth["client_token"].as_str().unwrap_or_default()))
}

plugin!(
    name = "keeper",
    witness = "auth/token/lookup-self",
    login = log_in,
    stand_ins = ["auth.username", "auth.password"],
    resources = [Note]
);
