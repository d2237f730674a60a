//! Logging in to Keystone v3.

use tfwasm_sdk::prelude::*;

use crate::{
    catalog::{Catalog, Entry},
    given,
};

/// Whom to log in as, and where to work.
#[derive(Model)]
pub struct Settings {
    /// The user to log in as.
    #[tf(env = "OS_USERNAME")]
    user_name: Option<String>,
    /// The user's id, in place of the name and its domain.
    #[tf(env = "OS_USER_ID")]
    user_id: Option<String>,
    /// The user's password.
    #[tf(sensitive, env = "OS_PASSWORD")]
    password: Option<String>,
    /// The project to work in. It defaults to the user's default project.
    #[tf(env = ["OS_PROJECT_NAME", "OS_TENANT_NAME"])]
    tenant_name: Option<String>,
    /// The project's id, in place of the name and its domain.
    #[tf(env = ["OS_PROJECT_ID", "OS_TENANT_ID"])]
    tenant_id: Option<String>,
    /// The name of the user's domain.
    #[tf(env = "OS_USER_DOMAIN_NAME")]
    user_domain_name: Option<String>,
    /// The id of the user's domain, if it has no name set.
    #[tf(env = "OS_USER_DOMAIN_ID")]
    user_domain_id: Option<String>,
    /// The name of the project's domain.
    #[tf(env = "OS_PROJECT_DOMAIN_NAME")]
    project_domain_name: Option<String>,
    /// The id of the project's domain, if it has no name set.
    #[tf(env = "OS_PROJECT_DOMAIN_ID")]
    project_domain_id: Option<String>,
    /// The domain of a user or project that has none set. It defaults to Keystone's default domain.
    #[tf(env = "OS_DOMAIN_NAME")]
    domain_name: Option<String>,
    /// That domain's id, if it has no name set.
    #[tf(env = "OS_DOMAIN_ID")]
    domain_id: Option<String>,
    /// The id of an application credential to log in with, in place of a password.
    #[tf(env = "OS_APPLICATION_CREDENTIAL_ID")]
    application_credential_id: Option<String>,
    /// The name of the user's application credential, in place of its id.
    #[tf(env = "OS_APPLICATION_CREDENTIAL_NAME")]
    application_credential_name: Option<String>,
    /// The application credential's secret.
    #[tf(sensitive, env = "OS_APPLICATION_CREDENTIAL_SECRET")]
    application_credential_secret: Option<String>,
    /// The region of new objects that name none. A cloud with one region needs none.
    #[tf(env = "OS_REGION_NAME")]
    region: Option<String>,
    /// Which of the catalog's endpoints to call: `public`, `internal` or `admin`.
    #[tf(default = "public", env = ["OS_INTERFACE", "OS_ENDPOINT_TYPE"])]
    #[tf(pattern = "^(public|internal|admin)(URL)?$")]
    endpoint_type: String,
}

#[derive(Model)]
struct Grant {
    token: Token,
}

#[derive(Model)]
struct Token {
    expires_at: String,
    user: Named,
    project: Option<Named>,
    catalog: Vec<Entry>,
}

#[derive(Model)]
struct Named {
    id: String,
    name: String,
}

/// Gets a token and the service catalog. The host keeps both, and calls this again on expiry.
///
/// List `password` and `application_credential_secret` in the plugin's `stand_ins`, so that they
/// stay outside the sandbox.
pub fn log_in(cx: &Context) -> Result<Session> {
    let settings: Settings = cx.settings()?;
    let request = cx.client(&identity_url(cx)?).post(["auth", "tokens"]);
    let request = request.envelope("auth").json(&settings.auth()?);
    let response = request
        .idempotent()
        .send()
        .map_err(|error| match error.status() {
            Some(401) => error.context("check the credentials, the project and the domains"),
            _ => error,
        })?;
    let Some(secret) = response.header("X-Subject-Token") else {
        bail!("the reply holds no token; check that auth_url leads to Keystone");
    };
    let Grant { token } = response.json()?;
    settings.check(&token)?;

    let interface = settings.endpoint_type.trim_end_matches("URL");
    let catalog = Catalog::new(token.catalog, interface, given(&settings.region));
    let session = Session::new().header("X-Auth-Token", secret);
    Ok(session.data(&catalog).expires_at(&token.expires_at))
}

fn identity_url(cx: &Context) -> Result<String> {
    let Some(url) = cx.endpoint() else {
        bail!("auth_url is not set");
    };
    if let Some(root) = url.strip_suffix("/v2.0") {
        bail!(
            "auth_url ends in /v2.0, the Identity API that OpenStack removed in 2018. \
             Use Keystone v3: {root}/v3"
        );
    }
    Ok(format!("{}/v3", url.trim_end_matches("/v3")))
}

fn domain(name: &Option<String>, id: &Option<String>) -> Option<Json> {
    let by_name = given(name).map(|name| json!({"name": name}));
    by_name.or(given(id).map(|id| json!({"id": id})))
}

impl Settings {
    fn auth(&self) -> Result<Json> {
        if let Some(secret) = given(&self.application_credential_secret) {
            let id = given(&self.application_credential_id);
            let credential = match (id, given(&self.application_credential_name)) {
                (Some(id), _) => json!({"id": id, "secret": secret}),
                (_, Some(name)) => json!({"name": name, "user": self.user()?, "secret": secret}),
                _ => bail!("application_credential_secret needs application_credential_id too"),
            };
            // The credential fixes the project, and Keystone refuses a scope beside it.
            return Ok(json!({"identity": {
                "methods": ["application_credential"],
                "application_credential": credential,
            }}));
        }
        let Some(password) = given(&self.password) else {
            bail!("neither password nor application_credential_secret is set");
        };
        let mut user = self.user()?;
        user["password"] = json!(password);
        let mut auth = json!({"identity": {"methods": ["password"], "password": {"user": user}}});
        let domain = domain(&self.project_domain_name, &self.project_domain_id);
        if let Some(project) = self.reference(&self.tenant_id, &self.tenant_name, domain) {
            auth["scope"] = json!({"project": project});
        }
        Ok(auth)
    }

    fn user(&self) -> Result<Json> {
        let domain = domain(&self.user_domain_name, &self.user_domain_id);
        let user = self.reference(&self.user_id, &self.user_name, domain);
        user.ok_or_else(|| Error::new("user_name is not set"))
    }

    /// A user or project as Keystone wants it: an id, or a name within a domain.
    fn reference(
        &self,
        id: &Option<String>,
        name: &Option<String>,
        own_domain: Option<Json>,
    ) -> Option<Json> {
        let domain = own_domain.or(domain(&self.domain_name, &self.domain_id));
        let domain = domain.unwrap_or(json!({"id": "default"}));
        let by_id = given(id).map(|id| json!({"id": id}));
        by_id.or(given(name).map(|name| json!({"name": name, "domain": domain})))
    }

    /// An id or credential left in the environment must not quietly overrule the provider block.
    fn check(&self, token: &Token) -> Result<()> {
        let Some(project) = &token.project else {
            bail!("the user has no default project; set tenant_name");
        };
        for (setting, wanted, granted) in [
            ("user_name", &self.user_name, &token.user.name),
            ("tenant_name", &self.tenant_name, &project.name),
            ("tenant_id", &self.tenant_id, &project.id),
        ] {
            let differs = |wanted: &&str| wanted.to_lowercase() != granted.to_lowercase();
            if let Some(wanted) = given(wanted).filter(differs) {
                bail!(
                    "{setting} is {wanted:?}, but an id or application credential that is also set \
                     leads to {granted:?}. Remove one of them, from the provider block or the OS_* \
                     variables"
                );
            }
        }
        Ok(())
    }
}
