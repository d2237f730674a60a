//! The `auth` block: its attributes, and what the host's variables supply.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;
use tfwasm_model::{
    Attribute, Type,
    credentials::{HMAC_ENCODINGS, HMAC_HASHES, HMAC_KEY_ENCODINGS},
};

use crate::{
    Surroundings,
    block::{text, texts},
    paths,
};

const TOKEN_SOURCES: [&str; 5] = ["token", "token_file", "token_command", "oauth2", "login"];
const GRANTS: [&str; 5] = ["client_credentials", "jwt_bearer", "token_exchange", "refresh_token", "password"];

pub(crate) fn attributes() -> Vec<Attribute> {
    let map = |name: &str, description: &str| Attribute::optional(name, Type::map(Type::String), description);
    let secret = |attribute: Attribute| Attribute { sensitive: true, ..attribute };
    let needing = |attribute: Attribute, other: &str| Attribute { requires: vec![other.into()], ..attribute };
    let required = |attribute: Attribute| Attribute { required: true, optional: false, ..attribute };
    let choice = |name: &str, choices: &[&str], description: &str| Attribute {
        one_of: choices.iter().map(|choice| (*choice).into()).collect(),
        ..text(name, description)
    };
    let source = |attribute: Attribute| {
        let later = TOKEN_SOURCES.iter().skip_while(|name| **name != attribute.name).skip(1);
        Attribute { conflicts_with: later.map(|name| (*name).into()).collect(), ..attribute }
    };

    let oauth2 = vec![
        required(text("token_url", "Where to get a token.")),
        choice("grant", &GRANTS, "By default, the one that the other attributes fit."),
        text("client_id", "The client's id."),
        needing(secret(text("client_secret", "The client's secret.")), "client_id"),
        Attribute {
            conflicts_with: vec!["assertion_file".into()],
            ..secret(text("private_key", "A PEM key that signs a JWT assertion."))
        },
        needing(map("claims", "More claims of that JWT."), "private_key"),
        needing(map("jwt_header", "More of its header, such as `kid`."), "private_key"),
        text("assertion_file", "A file with a ready assertion, such as an OIDC token."),
        secret(text("refresh_token", "A refresh token.")),
        needing(text("username", "For the password grant."), "password"),
        needing(secret(text("password", "For the password grant.")), "username"),
        texts("scopes", "Scopes to ask for."),
        map("params", "More form fields, such as `audience`."),
    ];
    let aws = vec![
        required(text("service", "Such as `s3`.")),
        text("region", "Else `AWS_REGION`."),
        needing(text("access_key_id", "Else `AWS_ACCESS_KEY_ID`."), "secret_access_key"),
        needing(secret(text("secret_access_key", "Else `AWS_SECRET_ACCESS_KEY`.")), "access_key_id"),
        needing(secret(text("session_token", "Else `AWS_SESSION_TOKEN`.")), "access_key_id"),
    ];
    let hmac = vec![
        required(secret(text("key", "The secret key."))),
        text("key_id", "The key's public name."),
        text("message", "A template of what is signed."),
        choice("hash", &HMAC_HASHES, "`sha256` by default."),
        choice("encoding", &HMAC_ENCODINGS, "The signature's; `hex` by default."),
        choice("key_encoding", &HMAC_KEY_ENCODINGS, "`text` by default."),
        map("headers", "Templates of headers to set."),
        map("query", "Templates of parameters to add."),
    ];
    let login = vec![
        required(text("path", "Where to POST, under the endpoint.")),
        secret(text("body", "JSON or a form, with `{username}` and `{password}`.")),
        required(text("token", "A JSON Pointer into the reply, or a header's name.")),
    ];
    vec![
        source(secret(text("token", "An API token."))),
        source(text("token_file", "A file with the token, read again after a 401.")),
        source(texts("token_command", "A program that prints the token, and its arguments.")),
        source(Attribute::block("oauth2", oauth2, "Gets the token with OAuth2.")),
        Attribute::block("login", login, "Gets the token with the username and password."),
        text("username", "For basic authentication or a login."),
        needing(secret(text("password", "For basic authentication or a login.")), "username"),
        secret(map("headers", "Headers to send. A value may hold `{token}`.")),
        secret(map("query", "Query parameters to send. A value may hold `{token}`.")),
        Attribute::block("aws", aws, "Signs requests with AWS SigV4."),
        Attribute::block("hmac", hmac, "Signs requests with an HMAC."),
        texts("stand_ins", "Settings and variables that the login step uses unseen."),
        needing(text("client_cert", "A client certificate, as PEM."), "client_key"),
        needing(secret(text("client_key", "Its private key, as PEM.")), "client_cert"),
        texts("hosts", "Where credentials may go besides the endpoint."),
    ]
}

type Texts = Option<BTreeMap<String, String>>;

#[derive(Clone, Default, Deserialize)]
pub struct Auth {
    pub token: Option<String>,
    pub token_file: Option<PathBuf>,
    pub token_command: Option<Vec<String>>,
    pub oauth2: Option<OAuth2>,
    pub login: Option<Login>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub headers: Texts,
    pub query: Texts,
    pub aws: Option<Aws>,
    pub hmac: Option<Hmac>,
    pub stand_ins: Option<Vec<String>>,
    pub client_cert: Option<String>,
    pub client_key: Option<String>,
    pub hosts: Option<Vec<String>>,
    /// The variables that any of these came from.
    #[serde(skip)]
    pub variables: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    ClientCredentials,
    JwtBearer,
    TokenExchange,
    RefreshToken,
    Password,
}

#[derive(Clone, Deserialize)]
pub struct OAuth2 {
    pub token_url: String,
    pub grant: Option<Grant>,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub private_key: Option<String>,
    pub claims: Texts,
    pub jwt_header: Texts,
    pub assertion_file: Option<PathBuf>,
    pub refresh_token: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub scopes: Option<Vec<String>>,
    pub params: Texts,
}

#[derive(Clone, Deserialize)]
pub struct Login {
    pub path: String,
    pub body: Option<String>,
    pub token: String,
}

#[derive(Clone, Deserialize)]
pub struct Aws {
    pub service: String,
    pub region: Option<String>,
    pub access_key_id: Option<String>,
    pub secret_access_key: Option<String>,
    pub session_token: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Hmac {
    pub key: String,
    pub key_id: Option<String>,
    pub message: Option<String>,
    pub hash: Option<String>,
    pub encoding: Option<String>,
    pub key_encoding: Option<String>,
    pub headers: Texts,
    pub query: Texts,
}

impl Auth {
    /// Completes the block that was `written`, or stands in for none. `prefix` starts the plugin's variables.
    pub(crate) fn new(written: Option<Auth>, prefix: &str, around: &Surroundings) -> Auth {
        let mut used = Vec::new();
        let mut read = |name: String| around.variable(&name).map(str::to_owned).inspect(|_| used.push(name));
        let mut auth = written.unwrap_or_else(|| match read(format!("{prefix}_TOKEN")) {
            Some(token) => Auth { token: Some(token), ..Auth::default() },
            None => Auth {
                username: read(format!("{prefix}_USERNAME")),
                password: read(format!("{prefix}_PASSWORD")),
                ..Auth::default()
            },
        });
        if let Some(aws) = &mut auth.aws {
            let region = || ["AWS_REGION", "AWS_DEFAULT_REGION"].into_iter().find_map(|name| around.variable(name));
            aws.region = aws.region.take().or_else(|| region().map(str::to_owned));
            // The three belong together, so a written key never gets the environment's session token.
            if aws.access_key_id.is_none() {
                aws.access_key_id = read("AWS_ACCESS_KEY_ID".into());
                aws.secret_access_key = read("AWS_SECRET_ACCESS_KEY".into());
                aws.session_token = read("AWS_SESSION_TOKEN".into());
            }
        }
        // The file that is read must be the one that a policy judged, whatever `..` after a link would mean.
        let assertion_file = auth.oauth2.as_mut().and_then(|oauth2| oauth2.assertion_file.as_mut());
        for file in auth.token_file.iter_mut().chain(assertion_file) {
            *file = paths::absolute(&around.root, file);
        }
        Auth { variables: used, ..auth }
    }
}
